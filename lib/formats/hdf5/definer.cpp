#include "formats/hdf5/definer.hpp"

#include <algorithm>

#include <hdf5_hl.h>

#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/storage.hpp"
#include "formats/hdf5/strings.hpp"
#include "formats/limits.hpp"
#include "geometry/boxes.hpp"
#include "schema/fill_value.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

bool is_coordinate(const VariableDefinition& variable, Format format) {
    return variable.dimensions == std::vector{variable.name} &&
           (format == Format::hdf5 || !is_complex(variable.type));
}

bool is_a_scale(hid_t file, const std::string& path) {
    const Handle object(H5Oopen(file, path.c_str(), H5P_DEFAULT), ErrorCode::unsupported);
    return H5Iget_type(object) == H5I_DATASET && is_scale(object);
}

/// The path of what has a variable's name, other than a bare dimension; empty if nothing has.
std::string holder_of(hid_t file, const std::string& name) {
    if (H5Lexists(file, name.c_str(), H5P_DEFAULT) <= 0) {
        return "";
    }
    if (!is_a_scale(file, name) || !is_bare_dimension(Handle(H5Oopen(file, name.c_str(), H5P_DEFAULT)))) {
        return name;
    }
    return H5Lexists(file, non_coordinate_path(name).c_str(), H5P_DEFAULT) > 0 ? non_coordinate_path(name)
                                                                               : "";
}

}  // namespace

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

bool Hdf5Definer::has(const std::string& path) const {
    return H5Lexists(file_, path.c_str(), H5P_DEFAULT) > 0;
}

void Hdf5Definer::check(hid_t file, const Blueprint& blueprint) const {
    const auto check_free = [&](const std::string& path, const std::string& title, bool may_be_a_scale) {
        if (may_be_a_scale ? !holder_of(file, path).empty()
                           : H5Lexists(file, path.c_str(), H5P_DEFAULT) > 0) {
            fail(ErrorCode::schema_mismatch, "{}: the {} file has that name for something else", title,
                 title_of(format_));
        }
    };
    for (const GroupDefinition& group : blueprint.parts.groups) {
        check_free(group.name, group_title(group.name), false);
    }
    for (const VariableDefinition& variable : blueprint.parts.variables) {
        check_free(variable.name, variable_title(variable.name), true);
    }
    if (blueprint.strings == nullptr) {
        return;
    }
    if (const std::string path = holder_of(file, blueprint.strings->variable.name); !path.empty()) {
        const Handle object(H5Oopen(file, path.c_str(), H5P_DEFAULT), ErrorCode::unsupported);
        if (H5Iget_type(object) != H5I_DATASET) {
            fail(ErrorCode::schema_mismatch, "the file has that name for something else");
        }
        check_takes(object, *blueprint.strings);
    }
}

/// NetCDF passes over a compound dataset unless its type has a name.
hid_t Hdf5Definer::type_for(Type type) {
    const auto [made, fresh] = types_.try_emplace(type);
    if (fresh) {
        const std::string name = fmt::format("{}_{}", reserved_prefix, to_string(type));
        const bool is_named = is_complex(type) && blueprint_->has_scales;
        made->second = is_named && has(name) ? Handle(H5Topen2(file_, name.c_str(), H5P_DEFAULT))
                                             : make_type(type, format_);
        if (is_named && !has(name)) {
            check_hdf5(H5Tcommit2(file_, name.c_str(), made->second, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        }
    }
    return made->second;
}

/// NetCDF takes a length of 0 for unlimited.
bool Hdf5Definer::is_open_ended(const Dimension& dimension) const {
    return dimension.grows() || (is_netcdf() && dimension.length == 0);
}

std::vector<Dimension> Hdf5Definer::dimensions_of(const VariableDefinition& variable) const {
    std::vector<Dimension> dimensions;
    for (std::size_t d = 0; d < variable.shape.size(); ++d) {
        dimensions.push_back({variable.dimensions[d], variable.shape[d], d == 0 && variable.grows()});
    }
    if (is_netcdf() && is_complex(variable.type)) {
        dimensions.push_back({parts_dimension_of(blueprint_->schema, variable.name), 2});
    }
    return dimensions;
}

/// Without a path, it has no name yet.
Handle Hdf5Definer::make_dataset(hid_t type, const std::vector<Dimension>& dimensions, hid_t list,
                                 const std::string& path) const {
    Lengths lengths;
    Lengths limits;
    for (const Dimension& dimension : dimensions) {
        lengths.push_back(is_open_ended(dimension) ? 0 : dimension.length);
        limits.push_back(is_open_ended(dimension) ? H5S_UNLIMITED : dimension.length);
    }
    const Handle space = make_space(lengths, limits.data());
    return Handle(path.empty() ? H5Dcreate_anon(file_, type, space, list, H5P_DEFAULT)
                               : H5Dcreate2(file_, path.c_str(), type, space, H5P_DEFAULT, list, H5P_DEFAULT),
                  ErrorCode::unsupported);
}

Handle Hdf5Definer::make_variable(std::size_t index, const std::string& path) {
    const VariableDefinition& variable = blueprint_->parts.variables[index];
    const CompressionSettings& compression = blueprint_->compression[index];
    const std::vector<Dimension> dimensions = dimensions_of(variable);
    const Type type = is_netcdf() ? part_type(variable.type) : variable.type;

    Lengths chunk = lengths_of(blueprint_->chunks[index]);
    if (chunk.empty() && std::ranges::any_of(dimensions, [&](auto& each) { return is_open_ended(each); })) {
        chunk.assign(variable.shape.size(), 1);  // It has no cells.
    }
    chunk.resize(chunk.empty() ? 0 : dimensions.size(), 2);
    const Handle list = creation_list(H5P_DATASET_CREATE);
    set_storage(list, chunk, compression);
    // Parallel HDF5 1.14 allocates compressed chunks as it writes them. Some earlier versions hang instead.
    const bool needs_room = compression.codec == Codec::none || !H5_VERSION_GE(1, 14, 0);
    if (blueprint_->allocates_early && variable.grows() && needs_room) {
        check_hdf5(H5Pset_alloc_time(list, H5D_ALLOC_TIME_EARLY));
    }
    const Handle truths = !is_netcdf() && variable.is_boolean() ? make_boolean_type() : Handle();
    if (const Bytes fill = own_fill_for(format_, *blueprint_, index); !fill.empty()) {
        check_hdf5(H5Pset_fill_value(list, truths >= 0 ? Handle(H5Tcopy(truths)) : make_type(type, format_),
                                     as_cell({part_type(type), fill}, type).bytes().data()));
    }
    return make_dataset(truths >= 0 ? truths : type_for(type), dimensions, list, path);
}

Scale Hdf5Definer::make_scale(const Dimension& dimension, hid_t dataset) {
    if (is_netcdf()) {
        set_dimension_number(dataset, next_number_.value()++);
    }
    return scales_[dimension.name] = scale_of(dataset);
}

/// Makes a bare one if need be.
const Scale& Hdf5Definer::scale_for(const Dimension& dimension) {
    const std::string& name = dimension.name;
    if (scales_.contains(name)) {
        return scales_.at(name);
    }
    if (has(name) && is_a_scale(file_, name)) {
        const Handle scale(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
        const Handle space(H5Dget_space(scale));
        if (!dimension.grows() && limits_of(space).at(0) != H5S_UNLIMITED &&
            extent_of(space)[0] != dimension.length) {
            fail(ErrorCode::schema_mismatch, "the file has it with a length of {}", extent_of(space)[0]);
        }
        return scales_[name] = scale_of(scale);
    }
    if (has(name) && H5Iget_type(Handle(H5Oopen(file_, name.c_str(), H5P_DEFAULT))) == H5I_DATASET) {
        check_hdf5(
            H5Lmove(file_, name.c_str(), file_, non_coordinate_path(name).c_str(), H5P_DEFAULT, H5P_DEFAULT));
    }
    const Handle list = creation_list(H5P_DATASET_CREATE);
    set_storage(list, is_open_ended(dimension) ? Lengths{page_bytes} : Lengths());
    const Handle scale =
        make_dataset(is_netcdf() ? H5T_IEEE_F32BE : H5T_NATIVE_INT8, {dimension}, list, name);
    make_bare_dimension(scale, dimension.length);
    make_scale(dimension, scale);
    return scales_.at(name);
}

// NetCDF lists variables in the order of their links, so there a coordinate gets its link in its turn. HDF5's
// dimensions have no numbers, and are in that order too.
void Hdf5Definer::add_dimension(const Dimension& dimension, std::optional<std::size_t> coordinate) {
    if (!coordinate || has(dimension.name)) {
        scale_for(dimension);
        return;
    }
    const Handle& scale = coordinates_[dimension.name] =
        make_variable(*coordinate, is_netcdf() ? "" : dimension.name);
    check_hdf5(H5DSset_scale(scale, leaf_of(dimension.name).c_str()));
    make_scale(dimension, scale);
}

void Hdf5Definer::add_variable(std::size_t index) {
    const VariableDefinition& variable = blueprint_->parts.variables[index];
    const std::string& name = variable.name;
    const std::string title = variable_title(name);
    const Handle dataset = at(title, [&] {
        if (auto coordinate = coordinates_.extract(name)) {
            if (is_netcdf()) {
                check_hdf5(H5Olink(coordinate.mapped(), file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
            }
            return std::move(coordinate.mapped());
        }
        std::vector<Scale> scales;
        for (const Dimension& dimension :
             blueprint_->has_scales ? dimensions_of(variable) : std::vector<Dimension>()) {
            scales.push_back(scale_for(dimension));
        }
        Handle made = make_variable(index, has(name) ? non_coordinate_path(name) : name);
        if (!scales.empty()) {
            users_.attach(made, scales);
        }
        return made;
    });
    put(dataset, variable.attributes, title, variable.type);
}

void Hdf5Definer::put(hid_t object, const std::vector<Attribute>& attributes, const std::string& owner,
                      Type type) const {
    for (const Attribute& each : attributes) {
        const bool is_cell = each.name == fill_attribute && is_complex(type) && !is_netcdf();
        at(attribute_title(each.name, owner), [&] {
            write_attribute(object, each.name, is_cell ? as_cell(each.value, type) : each.value, format_);
        });
    }
}

Handle Hdf5Definer::make_strings(const StringRows& rows) {
    const std::string& name = rows.variable.name;
    std::vector<Scale> scales;
    Lengths chunk;
    for (const Dimension& dimension : rows.dimensions) {
        if (blueprint_->has_scales) {
            scales.push_back(scale_for(dimension));
        }
        chunk.push_back(std::max<std::size_t>(dimension.length, 1));
    }
    const Handle list = creation_list(H5P_DATASET_CREATE);
    if (std::ranges::any_of(rows.dimensions, [&](auto& each) { return is_open_ended(each); })) {
        constexpr std::size_t strings_a_chunk = 256;
        chunk[0] = rows.grows() ? divide_up(strings_a_chunk, without_first(chunk).cells()) : chunk[0];
        check_hdf5(H5Pset_chunk(list, static_cast<int>(chunk.size()), chunk.data()));
    }
    check_hdf5(H5Pset_fill_time(list, H5D_FILL_TIME_ALLOC));
    const std::size_t length = is_netcdf() ? 0 : rows.variable.fixed_length;
    const Handle type = string_type(length > 0 ? length : H5T_VARIABLE, format_);
    Handle dataset = make_dataset(type, rows.dimensions, list, has(name) ? non_coordinate_path(name) : name);
    if (!scales.empty()) {
        ScaleUsers users;
        users.attach(dataset, scales);
        users.write(file_);
    }
    return dataset;
}

void Hdf5Definer::put(const StringRows& rows) {
    const std::string path = holder_of(file_, rows.variable.name);
    const Handle dataset =
        path.empty() ? make_strings(rows) : Handle(H5Dopen2(file_, path.c_str(), H5P_DEFAULT));
    write_strings(dataset, rows);
    for (const auto& [name, value] : rows.variable.attributes) {
        replace_attribute(dataset, name, value, format_);
    }
}

bool Hdf5Definer::change(const AttributeChange& each) {
    const std::string path = each.of_variable ? Datasets(file_, false).path_of(each.owner) : "/" + each.owner;
    const Handle object(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
    AttributeValue value = each.attribute.value;
    if (each.of_variable && each.attribute.name == fill_attribute) {
        value = as_cell(value, memory_type(Handle(H5Dget_type(object))).type);
    }
    return replace_attribute(object, each.attribute.name, value, format_);
}

bool Hdf5Definer::define(hid_t file, const Blueprint& blueprint) {
    file_ = file;
    blueprint_ = &blueprint;
    const SchemaParts& parts = blueprint.parts;
    if (is_netcdf() && !next_number_ && !(parts.dimensions.empty() && parts.variables.empty())) {
        next_number_ = next_dimension_number(file);
    }
    std::map<std::string_view, std::size_t> coordinates;
    for (std::size_t i = 0; i < parts.variables.size(); ++i) {
        type_for(is_netcdf() ? part_type(parts.variables[i].type) : parts.variables[i].type);
        if (is_coordinate(parts.variables[i], format_)) {
            coordinates[parts.variables[i].name] = i;
        }
    }
    for (const GroupDefinition& group : parts.groups) {
        const Handle made = at(group_title(group.name), [&] {
            return Handle(group.name.empty() ? H5Gopen2(file, "/", H5P_DEFAULT)
                                             : H5Gcreate2(file, group.name.c_str(), H5P_DEFAULT,
                                                          creation_list(H5P_GROUP_CREATE), H5P_DEFAULT),
                          ErrorCode::unsupported);
        });
        put(made, group.attributes, group_title(group.name));
    }
    for (const Dimension& dimension :
         parts.dimensions.first(blueprint.has_scales ? parts.dimensions.size() : 0)) {
        const auto found = coordinates.find(dimension.name);
        at(dimension_title(dimension.name), [&] {
            add_dimension(dimension,
                          found != coordinates.end() ? std::optional(found->second) : std::nullopt);
        });
    }
    for (std::size_t i = 0; i < parts.variables.size(); ++i) {
        add_variable(i);
    }
    types_.clear();
    // Last, since nothing after this may get space for values.
    bool has_freed = blueprint.strings != nullptr;
    if (blueprint.strings != nullptr) {
        at(variable_title(blueprint.strings->variable.name), [&] { put(*blueprint.strings); });
    }
    for (const AttributeChange& each : parts.attributes) {
        has_freed = at(each.title(), [&] { return change(each); }) || has_freed;
    }
    return has_freed;
}

}  // namespace slabio::detail
