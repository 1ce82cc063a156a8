#include "formats/hdf5/storage.hpp"

#include <algorithm>

#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/strings.hpp"
#include "geometry/box_union.hpp"
#include "geometry/cells.hpp"
#include "geometry/tiling.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

/// The first cells of a chunked dataset's chunks, if it lacks any.
std::optional<std::vector<Lengths>> chunks_unless_all(hid_t dataset, hid_t space, const Lengths& chunk) {
    const Lengths extent = extent_of(space);
    std::size_t places = 1;
    for (std::size_t d = 0; d < extent.size(); ++d) {
        places *= divide_up(extent[d], chunk[d]);
    }
    hsize_t count = 0;
    check_hdf5(H5Dget_num_chunks(dataset, space, &count), ErrorCode::bad_file);
    if (count >= places) {
        return std::nullopt;
    }
    std::vector<Lengths> starts;
    Lengths start(extent.size());
    // HDF5 finds the n-th chunk by passing all before it, so where there are many it is asked for each place.
    if (constexpr std::size_t passes_a_search = 50; count * count < places * passes_a_search) {
        for (hsize_t number = 0; number < count; ++number) {
            check_hdf5(H5Dget_chunk_info(dataset, space, number, start.data(), nullptr, nullptr, nullptr));
            starts.push_back(start);
        }
        return starts;
    }
    do {
        if (stored_chunk_bytes(dataset, start) > 0) {
            starts.push_back(start);
        }
    } while (next_chunk(start, chunk, extent));
    return starts;
}

/// As NetCDF-C finds it: that of the first named type which is equal. Empty if there is none.
std::string name_of_type(hid_t dataset, hid_t type) {
    const Handle file(H5Iget_file_id(dataset));
    for (const Link& link : all_links(file)) {
        const Handle object = link.hard ? Handle(H5Oopen(file, link.path.c_str(), H5P_DEFAULT)) : Handle();
        if (link.hard && H5Iget_type(object) == H5I_DATATYPE && H5Tequal(object, type) > 0) {
            return leaf_of(link.path);
        }
    }
    return "";
}

/// `known` has the enumerations that were met before, since it takes long to find a name.
DatasetForm form_of(hid_t dataset, hid_t type, ChunkStorage storage,
                    std::vector<std::pair<Handle, std::string>>& known) {
    DatasetForm form;
    form.chunks.assign(storage.chunk.begin(), storage.chunk.end());
    for (FilterStep& filter : storage.steps) {
        form.filter_parameters[filter.id] = std::move(filter.parameters);
    }
    const H5T_class_t kind = H5Tget_class(type);
    form.is_big_endian = (kind == H5T_INTEGER || kind == H5T_FLOAT) && H5Tget_order(type) == H5T_ORDER_BE;
    if (kind != H5T_ENUM) {
        return form;
    }
    const auto same = std::ranges::find_if(known, [&](auto& each) { return H5Tequal(each.first, type) > 0; });
    form.enumeration = same != known.end()
                           ? same->second
                           : known.emplace_back(Handle(H5Tcopy(type)), name_of_type(dataset, type)).second;
    const MemoryType memory = memory_type(type);
    const auto members = static_cast<unsigned>(check_hdf5(H5Tget_nmembers(memory.handle)));
    for (unsigned member = 0; member < members; ++member) {
        Bytes value(H5Tget_size(memory.handle));
        check_hdf5(H5Tget_member_value(memory.handle, member, value.data()));
        form.members.emplace_back(member_name(memory.handle, member), AttributeValue(memory.type, value));
    }
    return form;
}

void describe_type(const VariableDefinition& variable, hid_t type, Contents& contents) {
    if (H5Tget_class(type) == H5T_COMPOUND) {
        contents.compounds[variable.name] = {member_name(type, 0), member_name(type, 1)};
    } else if (H5Tget_class(type) == H5T_ENUM && !is_boolean_type(type)) {
        contents.enumerations.insert(variable.name);
    } else if (is_boolean_type(type) && find_attribute(variable.attributes, boolean_attribute) == nullptr) {
        contents.schema.attribute(variable, boolean_attribute, boolean_mark);
        contents.forms[variable.name].implies_boolean = true;
    }
}

}  // namespace

std::optional<std::vector<Box>> allocated_cells(hid_t dataset, hid_t space, const Shape& shape) {
    const Lengths chunk = chunk_storage_of(dataset).chunk;
    if (chunk.empty()) {
        return H5Dget_storage_size(dataset) == 0 ? std::optional(std::vector<Box>()) : std::nullopt;
    }
    const auto starts = chunks_unless_all(dataset, space, chunk);
    if (!starts) {
        return std::nullopt;
    }
    PackedBoxes cells;
    for (const Lengths& start : *starts) {
        Box box;
        for (std::size_t d = 0; d < shape.size(); ++d) {
            box.start.push_back(start[d]);
            box.count.push_back(chunk[d]);
        }
        if (overlap(box, whole(shape))) {
            cells.push_back(intersection(box, whole(shape)));
        }
    }
    return union_of(cells);
}

void set_storage(hid_t creation, const Lengths& chunk, const CompressionSettings& compression) {
    if (!chunk.empty()) {
        check_hdf5(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
    }
    const unsigned level = level_of(compression);
    const Filters filters = filters_for(compression);
    for (const unsigned filter : filters) {
        check_hdf5(filter == shuffle_filter ? H5Pset_shuffle(creation)
                                            : H5Pset_filter(creation, static_cast<H5Z_filter_t>(filter),
                                                            H5Z_FLAG_MANDATORY, 1, &level));
    }
    check_hdf5(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_DEFAULT));
    check_hdf5(H5Pset_fill_time(creation, H5D_FILL_TIME_IFSET));
}

AttributeValue as_cell(const AttributeValue& fill, Type type) {
    Bytes cell(size_of(type));
    repeat(fill.bytes().data(), fill.bytes().size(), cell.data(), cell.size());
    return {type, cell};
}

void describe_storage(const Datasets& datasets, const Recorded& recorded, Contents& contents) {
    std::vector<std::pair<Handle, std::string>> enumerations;
    for (StringVariable& variable : contents.strings) {
        const Handle dataset = datasets.open(datasets.path_of(variable.name));
        const Handle type(H5Dget_type(dataset));
        variable.fixed_length = fixed_length_of(type);
        contents.forms[variable.name] = form_of(dataset, type, chunk_storage_of(dataset), enumerations);
    }
    std::map<std::string, std::vector<std::string>> names;  // by identity
    for (const VariableDefinition& variable : contents.schema.variables()) {
        const Handle dataset = datasets.open(datasets.path_of(variable.name));
        names[identity_of(dataset)].push_back(variable.name);
        const Handle space(H5Dget_space(dataset));
        const Handle creation(H5Dget_create_plist(dataset));
        const Handle type(H5Dget_type(dataset));
        const MemoryType memory = memory_type(type);
        contents.forms[variable.name] = form_of(dataset, type, chunk_storage_in(creation), enumerations);
        describe_type(variable, type, contents);
        if (fill_status_of(creation) == H5D_FILL_VALUE_USER_DEFINED) {
            Bytes fill(size_of(memory.type));
            check_hdf5(H5Pget_fill_value(creation, memory.handle, fill.data()));
            contents.own_fills.emplace(variable.name, AttributeValue(memory.type, fill));
        }
        if (limits_of(space) != extent_of(space)) {
            contents.extendible.insert(variable.name);
        }
        const bool lacks_records = recorded.hinted || !recorded.has_steps.contains(variable.name);
        if (variable.shape.cells() > 0 &&
            (lacks_records ? is_never_filled(dataset) : recorded.may_lack_chunks)) {
            if (auto cells = allocated_cells(dataset, space, variable.shape)) {
                contents.allocated[variable.name] = std::move(*cells);
            }
        }
    }
    for (auto& [identity, shared] : names) {
        std::stable_partition(shared.begin(), shared.end(),
                              [&](auto& name) { return recorded.has_steps.contains(name); });
        for (const std::string& name : std::span(shared).subspan(1)) {
            contents.second_names[name] = shared[0];
        }
    }
}

}  // namespace slabio::detail
