#include "formats/hdf5/others.hpp"

#include <fmt/ranges.h>

#include <set>

#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/values.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

std::string shape_in_words(hid_t dataset) {
    const Handle space(H5Dget_space(dataset));
    if (H5Sget_simple_extent_type(space) == H5S_NULL) {
        return "no dataspace";
    }
    const Lengths extent = extent_of(space);
    return extent.empty() ? "scalar" : fmt::format("{}", fmt::join(extent, " × "));
}

bool has_values_in_other_files(hid_t dataset) {
    const Handle creation(H5Dget_create_plist(dataset));
    std::size_t sources = 0;
    if (H5Pget_layout(creation) == H5D_VIRTUAL) {
        check_hdf5(H5Pget_virtual_count(creation, &sources));
    }
    for (std::size_t source = 0; source < sources; ++source) {
        std::array<char, 3> name{};
        check_hdf5(H5Pget_virtual_filename(creation, source, name.data(), name.size()));
        if (name[0] != '.' || name[1] != '\0') {
            return true;
        }
    }
    return H5Pget_external_count(creation) > 0;
}

class OthersDescriber {
public:
    OthersDescriber(hid_t file, Contents& contents) : file_(file), contents_(contents) {
        for (const StringVariable& variable : contents.strings) {
            strings_.insert(variable.name);
        }
        for (const std::string& line : contents.unreadable) {
            told_.insert(line.substr(0, line.find("\": ") + 1));
        }
    }

    void add(const Link& link) {
        const std::string name = variable_at(link.path);
        if (strings_.contains(name) || contents_.schema.find_group(link.path) != nullptr ||
            contents_.schema.find_variable(name) != nullptr) {
            return;
        }
        const std::string title = fmt::format("object \"{}\"", link.path);
        if (!link.hard) {
            contents_.attempt(title, [&] {
                const LinkTarget target = target_of(file_, link.path);
                if (!target.file.empty()) {
                    contents_.refer_to_other_files.push_back(title);
                }
                fail(ErrorCode::unsupported, "it is {}", target.in_words());
            });
            return;
        }
        const Handle object(H5Oopen(file_, link.path.c_str(), H5P_DEFAULT), ErrorCode::bad_file);
        const H5I_type_t kind = H5Iget_type(object);
        if (kind == H5I_DATATYPE) {
            if (!name.starts_with(reserved_prefix)) {
                add(object, {name, "type " + type_in_words(object)}, fmt::format("type \"{}\"", name));
            }
            return;
        }
        if (kind == H5I_DATASET && is_scale(object) && is_bare_dimension(object)) {
            return;
        }
        if (!told_.contains(title) && !told_.contains(variable_title(name))) {
            contents_.unreadable.push_back(title + ": NetCDF does not show it");
        }
        if (kind == H5I_DATASET) {
            if (has_values_in_other_files(object)) {
                contents_.refer_to_other_files.push_back(variable_title(name));
            }
            add(object, {name, type_in_words(Handle(H5Dget_type(object))) + ", " + shape_in_words(object)},
                variable_title(name));
        }
    }

private:
    void add(hid_t object, OtherObject other, const std::string& title) {
        other.attributes =
            contents_.read_attributes(title, own_attribute_names(object),
                                      [&](const std::string& name) { return read_attribute(object, name); });
        contents_.others.push_back(std::move(other));
    }

    hid_t file_;
    Contents& contents_;
    std::set<std::string> strings_;
    std::set<std::string> told_;  ///< the titles of what is unreadable
};

}  // namespace

void describe_others(hid_t file, Contents& contents) {
    OthersDescriber describer(file, contents);
    for (const Link& link : all_links(file)) {
        describer.add(link);
    }
}

}  // namespace slabio::detail
