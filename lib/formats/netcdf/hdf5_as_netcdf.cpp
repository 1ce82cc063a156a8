#include "formats/netcdf/hdf5_as_netcdf.hpp"

#include <algorithm>

#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/scales.hpp"
#include "formats/hdf5/strings.hpp"
#include "formats/hdf5/values.hpp"
#include "formats/netcdf/model.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// Nothing if slabio has no such type.
std::optional<Type> type_of_values(hid_t stored) {
    try {
        return memory_type(stored).type;
    } catch (const Error&) {
        return std::nullopt;
    }
}

/// A dimension is a scale. Ids and made-up names are given in the order in which NetCDF-C gives them.
class Hdf5AsNetcdf final : public NetcdfContents {
public:
    explicit Hdf5AsNetcdf(hid_t file) : file_(file), groups_(1) {
        std::map<std::string, std::size_t> numbers{{"", 0}};
        for (const Link& link : all_links(file)) {
            const Handle object = link.hard ? open(link.path) : Handle();
            const std::size_t parent = numbers.at(parent_of(link.path));
            if (link.hard && H5Iget_type(object) == H5I_GROUP) {
                groups_[parent].children.push_back(numbers[link.path] = groups_.size());
                groups_.push_back({link.path});
            } else if (link.hard && H5Iget_type(object) == H5I_DATASET) {
                add_dataset(groups_[parent], link.path, object);
            }
        }
        for (OwnGroup& group : groups_) {
            number_dimensions(group);
        }
        find_dimensions(groups_[0]);
    }

    [[nodiscard]] int root() const override { return 0; }

    std::vector<std::pair<std::string, int>> subgroups(int group) override {
        std::vector<std::pair<std::string, int>> found;
        for (const std::size_t child : at(group).children) {
            found.emplace_back(leaf_of(groups_[child].path), static_cast<int>(child));
        }
        return found;
    }

    std::vector<StoredDimension> dimensions(int group) override {
        std::vector<StoredDimension> found;
        for (const int id : at(group).dimensions) {
            found.push_back(dimensions_.at(id));
        }
        std::ranges::sort(found, {}, &StoredDimension::id);
        return found;
    }

    std::vector<StoredVariable> variables(int group) override {
        std::vector<StoredVariable> found;
        for (const OwnVariable& variable : at(group).variables) {
            found.push_back(variable.stored);
        }
        return found;
    }

    std::vector<std::string> attribute_names(int group, int variable) override {
        return own_attribute_names(owner(group, variable));
    }

    AttributeValue attribute(int group, int variable, const std::string& name) override {
        return read_attribute(owner(group, variable), name);
    }

private:
    struct OwnScale {
        std::string identity;
        std::optional<int> number;
        StoredDimension dimension;
    };
    struct OwnVariable {
        std::string path;
        StoredVariable stored;
        Lengths extent;
        Lengths limits;
        std::vector<std::string> scales{};  ///< by identity, unless the dataset has its dimensions' ids
    };
    struct OwnGroup {
        std::string path{};
        std::vector<std::size_t> children{};
        std::vector<OwnScale> scales{};
        std::vector<OwnVariable> variables{};
        std::vector<int> dimensions{};
    };

    [[nodiscard]] Handle open(const std::string& path) const {
        return Handle(H5Oopen(file_, path.empty() ? "/" : path.c_str(), H5P_DEFAULT), ErrorCode::bad_file);
    }

    OwnGroup& at(int group) { return groups_[static_cast<std::size_t>(group)]; }

    hid_t owner(int group, int variable) {
        if (const std::pair wanted(group, variable); owner_id_ != wanted) {
            owner_ = open(variable == global ? at(group).path
                                             : at(group).variables[static_cast<std::size_t>(variable)].path);
            owner_id_ = wanted;
        }
        return owner_;
    }

    [[noreturn]] static void refuse(const std::string& path, std::string_view why) {
        fail(ErrorCode::bad_file, "\"{}\" is not as NetCDF-4 has it: {}", path, why);
    }

    static void add_dataset(OwnGroup& group, const std::string& path, hid_t dataset) {
        const Handle space(H5Dget_space(dataset));
        OwnVariable variable{path, {leaf_of(variable_at(path)), {}, {}}, extent_of(space), limits_of(space)};
        const bool is_dimension = is_scale(dataset);
        if (H5Sget_simple_extent_type(space) == H5S_NULL || (is_dimension && variable.extent.empty())) {
            refuse(path, "it has no shape");
        }
        if (is_dimension) {
            const bool grows = variable.limits[0] == H5S_UNLIMITED || variable.extent[0] == 0;
            group.scales.push_back({identity_of(dataset),
                                    scale_of(dataset).number,
                                    {0, leaf_of(path), grows ? 0 : variable.extent[0], grows}});
            if (is_bare_dimension(dataset)) {
                return;
            }
        }
        StoredVariable& stored = variable.stored;
        const Handle type(H5Dget_type(dataset));
        stored.holds_strings = holds_strings(type);
        stored.type = stored.holds_strings ? std::nullopt : type_of_values(type);
        const ChunkStorage storage = chunk_storage_of(dataset);
        stored.chunks.assign(storage.chunk.begin(), storage.chunk.end());
        stored.filters = storage.filters();
        stored.dimensions = dimension_numbers_of(dataset);
        for (unsigned axis = 0; stored.dimensions.empty() && axis < variable.extent.size(); ++axis) {
            const auto scales = is_dimension && axis == 0 ? std::vector{group.scales.back().identity}
                                                          : scales_of(dataset, axis);
            variable.scales.insert(variable.scales.end(), scales.empty() ? 0 : 1,
                                   scales.empty() ? "" : scales.back());
        }
        group.variables.push_back(std::move(variable));
    }

    int add_dimension(OwnGroup& group, StoredDimension dimension, std::optional<int> number) {
        dimension.id = number.value_or(next_id_);
        if (dimension.id < 0 || dimension.id == INT32_MAX ||
            !dimensions_.emplace(dimension.id, dimension).second) {
            refuse(joined(group.path, dimension.name), "its id is another dimension's, or none");
        }
        next_id_ = std::max(next_id_, dimension.id + 1);
        return group.dimensions.emplace_back(dimension.id);
    }

    void number_dimensions(OwnGroup& group) {
        for (const OwnScale& scale : group.scales) {
            ids_[scale.identity] = add_dimension(group, scale.dimension, scale.number);
        }
    }

    /// An axis without a scale gets a dimension of its group that has its length, or else a new one.
    void make_up_dimensions(OwnGroup& group, OwnVariable& variable) {
        std::vector<int>& ids = variable.stored.dimensions;
        for (std::size_t axis = 0; axis < variable.extent.size(); ++axis) {
            const StoredDimension wanted{
                0, fmt::format("phony_dim_{}", next_id_), variable.extent[axis],
                variable.limits[axis] == H5S_UNLIMITED || variable.extent[axis] == 0};
            const auto found = std::ranges::find_if(group.dimensions, [&](int id) {
                const StoredDimension& each = dimensions_.at(id);
                return each.length == wanted.length && each.unlimited == wanted.unlimited &&
                       std::ranges::count(ids, id) == 0;
            });
            ids.push_back(found != group.dimensions.end() ? *found
                                                          : add_dimension(group, wanted, std::nullopt));
        }
    }

    /// An unlimited dimension is as long as its longest variable.
    // NOLINTNEXTLINE(misc-no-recursion): as deep as the groups, which are limited
    void find_dimensions(OwnGroup& group) {
        for (const std::size_t child : group.children) {
            find_dimensions(groups_[child]);
        }
        for (OwnVariable& variable : group.variables) {
            std::vector<int>& ids = variable.stored.dimensions;
            for (const std::string& scale : variable.scales) {
                ids.push_back(ids_.contains(scale) ? ids_[scale] : -1);
            }
            if (ids.empty()) {
                make_up_dimensions(group, variable);
            }
            if (ids.size() != variable.extent.size() ||
                !std::ranges::all_of(ids, [&](int id) { return dimensions_.contains(id); })) {
                refuse(variable.path, "only some of its axes have dimensions");
            }
            for (std::size_t axis = 0; axis < ids.size(); ++axis) {
                if (StoredDimension& dimension = dimensions_[ids[axis]]; dimension.unlimited) {
                    dimension.length = std::max<std::size_t>(dimension.length, variable.extent[axis]);
                }
            }
        }
    }

    hid_t file_;
    std::vector<OwnGroup> groups_;  ///< each before its children
    std::map<int, StoredDimension> dimensions_;
    std::map<std::string, int> ids_;  ///< of the scales, by identity
    int next_id_ = 0;
    Handle owner_;  ///< of the attributes that were last asked for
    std::optional<std::pair<int, int>> owner_id_;
};

}  // namespace

Contents describe_netcdf4(hid_t file, const Recorded& recorded) {
    Hdf5AsNetcdf contents(file);
    return describe_netcdf(contents, recorded);
}

}  // namespace slabio::detail
