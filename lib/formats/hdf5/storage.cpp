#include "formats/hdf5/storage.hpp"

#include "geometry/box_union.hpp"
#include "geometry/cells.hpp"
#include "geometry/tiling.hpp"

namespace slabio::detail {
namespace {

H5D_fill_value_t fill_status_of(hid_t creation) {
    H5D_fill_value_t status{};
    check_hdf5(H5Pfill_value_defined(creation, &status));
    return status;
}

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
    BoxUnion cells;
    for (const Lengths& start : *starts) {
        Box box;
        for (std::size_t d = 0; d < shape.size(); ++d) {
            box.start.push_back(start[d]);
            box.count.push_back(chunk[d]);
        }
        if (overlap(box, whole(shape))) {
            cells.add(intersection(box, whole(shape)));
        }
    }
    return cells.size() > 0 ? cells.united() : std::vector<Box>();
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
    // A compressed chunk that was never written has no bytes in the file, and must read as something.
    check_hdf5(H5Pset_fill_time(creation, filters.empty() ? H5D_FILL_TIME_NEVER : H5D_FILL_TIME_IFSET));
}

AttributeValue as_cell(const AttributeValue& fill, Type type) {
    Bytes cell(size_of(type));
    repeat(fill.bytes().data(), fill.bytes().size(), cell.data(), cell.size());
    return {type, cell};
}

bool is_never_filled(hid_t dataset) {
    const Handle creation(H5Dget_create_plist(dataset));
    H5D_fill_time_t time{};
    check_hdf5(H5Pget_fill_time(creation, &time));
    return time == H5D_FILL_TIME_NEVER || fill_status_of(creation) == H5D_FILL_VALUE_UNDEFINED;
}

void describe_storage(const Datasets& datasets, const Recorded& recorded, Contents& contents) {
    for (const VariableDefinition& variable : contents.schema.variables()) {
        const Handle dataset = datasets.open(datasets.path_of(variable.name));
        const Handle space(H5Dget_space(dataset));
        const Handle creation(H5Dget_create_plist(dataset));
        const MemoryType memory = memory_type(Handle(H5Dget_type(dataset)));
        if (is_complex(memory.type)) {
            contents.compounds.insert(variable.name);
        }
        if (fill_status_of(creation) == H5D_FILL_VALUE_USER_DEFINED) {
            Bytes fill(size_of(memory.type));
            check_hdf5(H5Pget_fill_value(creation, memory.handle, fill.data()));
            contents.own_fills.emplace(variable.name, AttributeValue(memory.type, fill));
        }
        if (limits_of(space) != extent_of(space)) {
            contents.extendible.insert(variable.name);
        }
        if ((recorded.is_hint || !recorded.has_steps.contains(variable.name)) && variable.shape.cells() > 0 &&
            is_never_filled(dataset)) {
            if (auto cells = allocated_cells(dataset, space, variable.shape)) {
                contents.allocated[variable.name] = std::move(*cells);
            }
        }
    }
}

}  // namespace slabio::detail
