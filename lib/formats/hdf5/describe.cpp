#include "formats/hdf5/describe.hpp"

#include <hdf5_hl.h>

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <set>

#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/strings.hpp"
#include "formats/hdf5/values.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// Throws if a dataset's values lie in other files that cannot be read.
void check_values_are_in_reach(hid_t dataset, hid_t creation) {
    if (H5Pget_layout(creation) == H5D_VIRTUAL) {
        fail(ErrorCode::unsupported, "it is a virtual dataset");
    }
    for (int number = 0; number < H5Pget_external_count(creation); ++number) {
        std::array<char, PATH_MAX> name{};
        std::array<char, PATH_MAX> prefix{};
        check_hdf5(H5Pget_external(creation, static_cast<unsigned>(number), name.size() - 1, name.data(),
                                   nullptr, nullptr));
        check_hdf5(
            H5Pget_efile_prefix(Handle(H5Dget_access_plist(dataset)), prefix.data(), prefix.size() - 1));
        if (std::error_code absent;
            !std::filesystem::exists(std::filesystem::path(prefix.data()) / name.data(), absent)) {
            fail(ErrorCode::unsupported, "its values are in the file {}, which is not there", name.data());
        }
    }
}

class Hdf5Describer {
public:
    Hdf5Describer(hid_t file, const Recorded& recorded) : file_(file), recorded_(recorded) {}

    Contents describe() {
        const std::vector<Link> links = all_links(file_);
        for (const Link& link : links) {
            parents_.insert(parent_of(link.path));
        }
        add_group("", open("/"));
        std::vector<std::string> variables;
        for (const Link& link : links) {
            contents_.attempt(fmt::format("object \"{}\"", link.path), [&] {
                if (link.hard && add_unless_variable(link)) {
                    variables.push_back(link.path);
                }
            });
        }
        for (const std::string& path : variables) {
            const std::string name = variable_at(path);
            contents_.attempt(variable_title(name), [&] { add_variable(name, open(path)); });
        }
        std::erase_if(contents_.unlimited, [&](const std::string& name) { return limited_.contains(name); });
        contents_.find_steps(recorded_);
        return std::move(contents_);
    }

private:
    [[nodiscard]] Handle open(const std::string& path) const {
        return Handle(H5Oopen(file_, path.c_str(), H5P_DEFAULT), ErrorCode::bad_file);
    }

    /// Adds a group or a dimension. Returns whether there is a variable, which must wait for all dimensions.
    bool add_unless_variable(const Link& link) {
        const Handle object = open(link.path);
        if (H5Iget_type(object) == H5I_GROUP) {
            H5G_info_t info{};
            check_hdf5(H5Gget_info(object, &info));
            if (info.nlinks > 0 && !parents_.contains(link.path)) {
                fail(ErrorCode::unsupported, "it is a second name of another group");
            }
            add_group(link.path, object);
        }
        return H5Iget_type(object) == H5I_DATASET && (!is_scale(object) || add_dimension(link.path, object));
    }

    void add_group(const std::string& name, const Handle& group) {
        contents_.add_attributes(contents_.schema.group(name), own_attribute_names(group),
                                 [&](auto& attribute) { return read_attribute(group, attribute); });
    }

    void note_if_unlimited(const Dimension& dimension, hid_t space, unsigned axis) {
        if (limits_of(space)[axis] != H5S_UNLIMITED) {
            limited_.insert(dimension.name);
        } else if (unlimited_.insert(dimension.name).second) {
            contents_.unlimited.push_back(dimension.name);
        }
    }

    /// Returns whether the scale is a variable too.
    bool add_dimension(const std::string& name, const Handle& scale) {
        scale_names_.emplace(identity_of(scale), name);
        const Handle space(H5Dget_space(scale));
        if (const Lengths extent = extent_of(space); !extent.empty()) {
            note_if_unlimited(contents_.schema.dimension(name, extent[0]), space, 0);
        }
        return !is_bare_dimension(scale);
    }

    /// The dimension whose scale an axis has, if the variable can use that.
    const Dimension* scale_along(const std::string& name, hid_t dataset, unsigned axis) {
        const std::vector<std::string> scales = scales_of(dataset, axis);
        const std::string first = scales.empty() ? "" : scale_names_[scales[0]];
        const Dimension* scale =
            contents_.schema.find_dimension(axis == 0 && is_scale(dataset) ? name : first);
        return scale != nullptr && can_see(name, scale->name) ? scale : nullptr;
    }

    /// They have only the rows that were put, and their axes get no made-up dimensions.
    void add_strings(const std::string& name, hid_t dataset, hid_t space) {
        StringVariable variable{name, {}, {}, 0, extent_of(space)};
        for (unsigned axis = 0; axis < variable.shape.size(); ++axis) {
            const Dimension* scale = scale_along(name, dataset, axis);
            const bool fits =
                scale != nullptr &&
                (scale->length == variable.shape[axis] ||
                 (limits_of(space)[axis] == H5S_UNLIMITED && scale->length > variable.shape[axis]));
            variable.dimensions.push_back(fits ? scale->name : "");
        }
        contents_.add_strings(std::move(variable), own_attribute_names(dataset),
                              [&](auto& attribute) { return read_attribute(dataset, attribute); });
    }

    void add_variable(const std::string& name, const Handle& dataset) {
        const Handle creation(H5Dget_create_plist(dataset));
        check_values_are_in_reach(dataset, creation);
        const Handle space(H5Dget_space(dataset));
        if (H5Sget_simple_extent_type(space) == H5S_NULL) {
            fail(ErrorCode::unsupported, "it has a null dataspace");
        }
        const Handle stored(H5Dget_type(dataset));
        if (holds_strings(stored)) {
            add_strings(name, dataset, space);
            return;
        }
        const Type type = memory_type(stored).type;
        const Lengths extent = extent_of(space);

        std::vector<Dimension> dimensions;
        for (unsigned axis = 0; axis < extent.size(); ++axis) {
            const Dimension* scale = scale_along(name, dataset, axis);
            // A run that was killed while it added a step may have left some variables without it.
            const bool usable =
                scale != nullptr && (scale->length == extent[axis] ||
                                     (axis == 0 && recorded_.is_open && has_recorded_steps(name)));
            const auto recorded = usable ? std::nullopt : recorded_dimension(name, extent, axis);
            dimensions.push_back(usable     ? *scale
                                 : recorded ? *recorded
                                            : phony_dimension(parent_of(name), extent[axis],
                                                              growth_of(name, space, axis), dimensions));
            note_if_unlimited(dimensions[axis], space, axis);
        }
        const AnyVariable variable = contents_.schema.variable(name, type, dimensions);
        if (const ChunkStorage storage = chunk_storage_in(creation); !storage.chunk.empty()) {
            contents_.chunks[name] = storage.chunk;
            contents_.filters[name] = storage.filters();
        }
        contents_.add_attributes(
            variable, own_attribute_names(dataset),
            [&](auto& attribute) { return read_attribute(dataset, attribute); }, recorded_);
    }

    /// Nothing unless the records name it, and it fits.
    std::optional<Dimension> recorded_dimension(const std::string& variable, const Lengths& extent,
                                                unsigned axis) {
        const auto names = recorded_.dimensions.find(variable);
        if (names == recorded_.dimensions.end() || names->second.size() != extent.size()) {
            return std::nullopt;
        }
        const std::string& name = names->second[axis];
        const Dimension* known = contents_.schema.find_dimension(name);
        // A made-up name depends on what else the file has, and so is made up again.
        if (!can_see(variable, name) || name.find("phony_dim_") != std::string::npos ||
            contents_.schema.find_group(name) != nullptr ||
            (known != nullptr && known->length != extent[axis])) {
            return std::nullopt;
        }
        contents_.unscaled.insert(variable);
        return known != nullptr ? *known : contents_.schema.dimension(name, extent[axis]);
    }

    [[nodiscard]] bool has_recorded_steps(const std::string& name) const {
        return recorded_.has_steps.contains(name) && recorded_.has_steps.at(name);
    }

    /// Axes that grow apart may have the same length for a while.
    enum class Growth { none, unlimited, steps, rows };

    [[nodiscard]] Growth growth_of(const std::string& variable, hid_t space, unsigned axis) const {
        if (limits_of(space)[axis] != H5S_UNLIMITED) {
            return Growth::none;
        }
        if (axis > 0 || recorded_.hinted) {
            return Growth::unlimited;
        }
        if (has_recorded_steps(variable)) {
            return Growth::steps;
        }
        return recorded_.growing.contains(variable) ? Growth::rows : Growth::unlimited;
    }

    /// Axes of one length in a group share a dimension if they grow alike, but not within one variable.
    Dimension phony_dimension(const std::string& group, std::size_t length, Growth growth,
                              const std::vector<Dimension>& taken) {
        for (const auto& each : phonies_) {
            const Dimension& phony = each.first;
            if (phony.length == length && parent_of(phony.name) == group && each.second == growth &&
                std::none_of(taken.begin(), taken.end(),
                             [&](auto& other) { return other.name == phony.name; })) {
                return phony;
            }
        }
        std::string name;
        for (std::size_t number = phonies_.size();
             name.empty() || H5Lexists(file_, name.c_str(), H5P_DEFAULT) > 0 ||
             contents_.schema.find_dimension(name) != nullptr;
             ++number) {
            name = joined(group, fmt::format("phony_dim_{}", number));
        }
        contents_.has_phony_dimensions = true;
        return phonies_.emplace_back(contents_.schema.dimension(name, length), growth).first;
    }

    hid_t file_;
    const Recorded& recorded_;
    Contents contents_;
    std::set<std::string> parents_;
    std::map<std::string, std::string> scale_names_;  ///< by identity
    std::vector<std::pair<Dimension, Growth>> phonies_;
    std::set<std::string> unlimited_;
    std::set<std::string> limited_;  ///< the dimensions that some dataset cannot grow in
};

}  // namespace

std::vector<Link> all_links(hid_t file) {
    std::vector<Link> links;
    const auto add = [](hid_t, const char* path, const H5L_info_t* info, void* list) -> herr_t {
        const std::string_view name = path;
        if (name.substr(0, name.find('/')) != old_group) {
            static_cast<std::vector<Link>*>(list)->push_back({path, info->type == H5L_TYPE_HARD});
        }
        return static_cast<std::size_t>(std::ranges::count(name, '/')) > most_group_levels ? 1 : 0;
    };
    if (check_hdf5(H5Lvisit(file, H5_INDEX_CRT_ORDER, H5_ITER_INC, add, &links), ErrorCode::bad_file) > 0) {
        fail(ErrorCode::unsupported, "its groups lie more than {} deep, which is the limit",
             most_group_levels);
    }
    return links;
}

std::string LinkTarget::in_words() const {
    return file.empty() ? fmt::format("a soft link to \"{}\"", path)
                        : fmt::format("a link to \"{}\" in the file {}", path, file);
}

LinkTarget target_of(hid_t file, const std::string& path) {
    H5L_info_t info{};
    check_hdf5(H5Lget_info(file, path.c_str(), &info, H5P_DEFAULT), ErrorCode::bad_file);
    std::vector<char> value(info.u.val_size + 1);
    check_hdf5(H5Lget_val(file, path.c_str(), value.data(), info.u.val_size, H5P_DEFAULT),
               ErrorCode::bad_file);
    if (info.type == H5L_TYPE_SOFT) {
        return {"", value.data()};
    }
    if (info.type != H5L_TYPE_EXTERNAL) {
        fail(ErrorCode::unsupported, "it is a link of a kind that its program has defined");
    }
    const char* other = nullptr;
    const char* object = nullptr;
    check_hdf5(H5Lunpack_elink_val(value.data(), info.u.val_size, nullptr, &other, &object),
               ErrorCode::bad_file);
    return {other, object};
}

bool is_scale(hid_t dataset) {
    return fixed_text(dataset, "CLASS") == "DIMENSION_SCALE";
}

std::vector<std::string> own_attribute_names(hid_t object) {
    const bool of_scale = H5Iget_type(object) == H5I_DATASET && is_scale(object);
    std::vector<std::string> names = attribute_names(object);
    std::erase_if(names, [&](const std::string& name) { return is_bookkeeping(name, of_scale); });
    return names;
}

std::vector<std::string> scales_of(hid_t dataset, unsigned axis) {
    std::vector<Handle> scales;
    const auto keep = [](hid_t, unsigned, hid_t scale, void* list) -> herr_t {
        H5Iinc_ref(scale);
        static_cast<std::vector<Handle>*>(list)->emplace_back(scale);
        return 0;
    };
    if (H5DSget_num_scales(dataset, axis) > 0) {
        H5DSiterate_scales(dataset, axis, nullptr, keep, &scales);
    }
    std::vector<std::string> identities(scales.size());
    std::ranges::transform(scales, identities.begin(), identity_of);
    return identities;
}

Contents describe_hdf5(hid_t file, const Recorded& recorded) {
    return Hdf5Describer(file, recorded).describe();
}

}  // namespace slabio::detail
