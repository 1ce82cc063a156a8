#include <hdf5_hl.h>

#include <map>

#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/storage.hpp"
#include "formats/hdf5/values.hpp"
#include "formats/libraries.hpp"
#include "schema/fill_value.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// NetCDF lists things in the order of their creation, and writes to a file only if it tracks that.
Handle creation_list(hid_t kind) {
    constexpr unsigned ordered = H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED;
    Handle list(H5Pcreate(kind));
    check_hdf5(H5Pset_attr_creation_order(list, ordered));
    check_hdf5(H5Pset_obj_track_times(list, false));
    if (kind != H5P_DATASET_CREATE) {
        check_hdf5(H5Pset_link_creation_order(list, ordered));
    }
    return list;
}

class Creator {
public:
    Creator(hid_t file, const Blueprint& blueprint)
        : file_(file), blueprint_(blueprint), schema_(blueprint.schema) {}

    void create() {
        for (const VariableDefinition& variable : schema_.variables()) {
            add_type(variable.type);
        }
        for (const GroupDefinition& group : schema_.groups()) {
            const Handle made = at(group_title(group.name), [&] { return make_group(group.name); });
            put(made, group.attributes, group_title(group.name));
        }
        for (const Dimension& dimension : schema_.dimensions()) {
            at(dimension_title(dimension.name), [&] { add_scale(dimension); });
        }
        for (const VariableDefinition& variable : schema_.variables()) {
            const Handle made = at(variable_title(variable.name), [&] { return add_variable(variable); });
            put(made, stored_attributes(variable), variable_title(variable.name));
        }
        write_label(file_, blueprint_.label);
        set_writers_mark(file_, true);
    }

private:
    /// NetCDF passes over a compound dataset unless its type has a name.
    void add_type(Type type) {
        const auto [made, fresh] = types_.try_emplace(type, make_type(type));
        if (fresh && is_complex(type)) {
            const std::string name = fmt::format("{}_{}", reserved_prefix, to_string(type));
            check_hdf5(H5Tcommit2(file_, name.c_str(), made->second, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        }
    }

    [[nodiscard]] Handle make_group(const std::string& name) const {
        return Handle(name.empty() ? H5Gopen2(file_, "/", H5P_DEFAULT)
                                   : H5Gcreate2(file_, name.c_str(), H5P_DEFAULT,
                                                creation_list(H5P_GROUP_CREATE), H5P_DEFAULT),
                      ErrorCode::unsupported);
    }

    /// Steps are added later, by all ranks.
    static Handle space_of(const Shape& shape, bool grows) {
        Lengths lengths = lengths_of(shape);
        Lengths limits = lengths;
        if (grows) {
            lengths[0] = 0;
            limits[0] = H5S_UNLIMITED;
        }
        return make_space(lengths, limits.data());
    }

    static Handle dataset_list(const Shape& chunks, const CompressionSettings& compression = {}) {
        Handle list = creation_list(H5P_DATASET_CREATE);
        set_storage(list, lengths_of(chunks), compression);
        return list;
    }

    [[nodiscard]] Handle make_dataset(const std::string& name, hid_t type, hid_t space, hid_t list) const {
        return Handle(H5Dcreate2(file_, name.c_str(), type, space, H5P_DEFAULT, list, H5P_DEFAULT),
                      ErrorCode::unsupported);
    }

    [[nodiscard]] Handle make_variable(const VariableDefinition& variable, const std::string& name) const {
        const std::size_t index = schema_.index_of(variable);
        const Handle list = dataset_list(blueprint_.chunks[index], blueprint_.compression[index]);
        const bool compressed = blueprint_.compression[index].codec != Codec::none;
        if (compressed || variable.fill_value() != nullptr) {
            const AttributeValue fill = as_cell(fill_or_default(variable), variable.type);
            check_hdf5(H5Pset_fill_value(list, make_type(variable.type), fill.bytes().data()));
        }
        return make_dataset(name, types_.at(variable.type), space_of(variable.shape, variable.has_steps()),
                            list);
    }

    static bool is_coordinate(const VariableDefinition* variable) {
        return variable != nullptr && variable->dimensions == std::vector{variable->name};
    }

    void add_scale(const Dimension& dimension) {
        const VariableDefinition* variable = schema_.find_variable(dimension.name);
        Handle& scale = scales_[dimension.name];
        if (is_coordinate(variable)) {
            scale = make_variable(*variable, dimension.name);
            check_hdf5(H5DSset_scale(scale, leaf_of(dimension.name).c_str()));
        } else {
            scale = make_dataset(dimension.name, make_type(Type::int8),
                                 space_of(dimension.length, dimension.unlimited),
                                 dataset_list(dimension.unlimited ? Shape(page_bytes) : Shape()));
            make_bare_dimension(scale, dimension.length);
        }
    }

    Handle add_variable(const VariableDefinition& variable) {
        if (is_coordinate(&variable)) {
            return Handle(H5Dopen2(file_, variable.name.c_str(), H5P_DEFAULT));
        }
        Handle dataset = make_variable(
            variable, scales_.contains(variable.name) ? non_coordinate_path(variable.name) : variable.name);
        for (unsigned d = 0; d < variable.dimensions.size(); ++d) {
            check_hdf5(H5DSattach_scale(dataset, scales_.at(variable.dimensions[d]), d));
        }
        return dataset;
    }

    static std::vector<Attribute> stored_attributes(const VariableDefinition& variable) {
        std::vector<Attribute> attributes = variable.attributes;
        for (auto& [name, value] : attributes) {
            if (name == fill_attribute) {
                value = as_cell(value, variable.type);
            }
        }
        return attributes;
    }

    static void put(hid_t object, const std::vector<Attribute>& attributes, const std::string& owner) {
        for (const Attribute& attribute : attributes) {
            at(attribute_title(attribute.name, owner),
               [&] { write_attribute(object, attribute.name, attribute.value); });
        }
    }

    hid_t file_;
    const Blueprint& blueprint_;
    const Schema& schema_;
    std::map<Type, Handle> types_;
    std::map<std::string, Handle> scales_;
};

}  // namespace

void create_hdf5(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    if (blueprint.original != nullptr) {
        clone_hdf5(path, Format::hdf5, blueprint, hints);
        return;
    }
    const QuietHdf5 quiet;
    const Handle access = mpi_access(path, hints);
    Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), access));
    Creator(file, blueprint).create();
    check_hdf5(H5Fclose(file.release()));
}

}  // namespace slabio::detail
