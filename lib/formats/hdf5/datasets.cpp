#include "formats/hdf5/datasets.hpp"

#include <algorithm>
#include <numeric>

#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// The chunk cache of the compressed variable being read. No other variable has one: a cache would read a
/// whole chunk for each small box, and hold memory for every variable.
constexpr std::size_t read_cache_bytes = 64 * mebibyte;
constexpr std::size_t read_cache_slots = 4133;

}  // namespace

void extend(hid_t dataset, hid_t space, std::size_t length) {
    Lengths extent = extent_of(space);
    if (extent.at(0) >= length) {
        return;
    }
    Lengths limits(extent.size());
    check_hdf5(H5Sget_simple_extent_dims(space, nullptr, limits.data()));
    extent[0] = length;
    check_hdf5(H5Dset_extent(dataset, extent.data()));
    check_hdf5(H5Sset_extent_simple(space, static_cast<int>(extent.size()), extent.data(), limits.data()));
}

bool next_chunk(Lengths& start, const Lengths& chunk, const Lengths& count) {
    for (std::size_t d = start.size(); d-- > 0;) {
        if ((start[d] += chunk[d]) < count[d]) {
            return true;
        }
        start[d] = 0;
    }
    return false;
}

Hyperslab::Hyperslab(hid_t space, const Box& box)
    : start(lengths_of(box.start)), count(lengths_of(box.count)) {
    if (H5Sget_simple_extent_ndims(space) > static_cast<int>(count.size())) {
        start.push_back(0);
        count.push_back(2);
    }
}

bool Datasets::has(const std::string& path) const {
    return H5Lexists(file_, path.c_str(), H5P_DEFAULT) > 0;
}

std::string Datasets::path_of(const std::string& variable) const {
    return has(non_coordinate_path(variable)) ? non_coordinate_path(variable) : variable;
}

Handle Datasets::open(const std::string& path, std::size_t cache_bytes) const {
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    check_hdf5(H5Pset_chunk_cache(access, read_cache_slots, cache_bytes, 1));
    return Handle(H5Dopen2(file_, path.c_str(), access));
}

const Datasets::Dataset& Datasets::operator[](const std::string& name) {
    if (const auto found = open_.find(name); found != open_.end()) {
        found->second.is_idle = false;
        return found->second;
    }
    const std::string path = path_of(name);
    Handle handle = open(path);
    MemoryType memory = memory_type(Handle(H5Dget_type(handle)));
    const auto [chunk, filters] = chunk_storage_of(handle);
    const bool compressed = !filters.empty();
    if (cache_chunks_ && compressed) {
        std::size_t chunk_bytes = size_of(memory.type);
        for (const hsize_t length : chunk) {
            chunk_bytes *= length;
        }
        handle = Handle();  // A dataset keeps the cache of its first handle.
        open_.erase(std::exchange(cached_, name));
        handle = open(path, std::max(read_cache_bytes, chunk_bytes));
    }
    Handle space(H5Dget_space(handle));
    const bool is_early = is_allocated_early(handle);
    const bool gaps = !is_early && is_never_filled(handle);
    return open_
        .emplace(name, Dataset{std::move(handle), std::move(space), std::move(memory), chunk, compressed,
                               gaps, is_early})
        .first->second;
}

void Datasets::close_idle() {
    std::erase_if(open_, [](auto& each) { return each.second.is_idle; });
    for (auto& [name, dataset] : open_) {
        dataset.is_idle = true;
    }
}

void Datasets::read(const std::string& name, const Box& box, std::byte* values) {
    const Dataset& dataset = (*this)[name];
    const auto [start, count] = Hyperslab(dataset.space, box);
    if (dataset.may_leave_gaps) {
        std::fill_n(
            values,
            std::reduce(count.begin(), count.end(), hsize_t{size_of(dataset.memory.type)}, std::multiplies()),
            std::byte{0});
    }
    if (!count.empty()) {
        check_hdf5(
            H5Sselect_hyperslab(dataset.space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    }
    check_hdf5(H5Dread(dataset.handle, dataset.memory.handle, make_space(count), dataset.space, H5P_DEFAULT,
                       values));
}

bool try_to_read_stored_chunk(hid_t dataset, const Lengths& start, std::span<std::byte> bytes) {
    std::uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
    std::size_t room = bytes.size();
    check_hdf5(H5Dread_chunk2(dataset, H5P_DEFAULT, start.data(), &skipped, bytes.data(), &room));
#else
    check_hdf5(H5Dread_chunk(dataset, H5P_DEFAULT, start.data(), &skipped, bytes.data()));
#endif
    return skipped == 0;
}

void read_stored_chunk(hid_t dataset, const Lengths& start, std::span<std::byte> bytes) {
    if (!try_to_read_stored_chunk(dataset, start, bytes)) {
        fail(ErrorCode::unsupported, "a chunk has not passed through all of its filters");
    }
}

Lengths Datasets::Dataset::start_of(const Shape& corner) const {
    Lengths start = lengths_of(corner);
    start.resize(chunk.size());
    return start;
}

std::optional<StoredForm> stored_form_of(const Datasets::Dataset& dataset, const AnyVariable& variable) {
    const Handle type(H5Dget_type(dataset.handle));
    const Handle creation(H5Dget_create_plist(dataset.handle));
    const std::optional<std::size_t> swapped = swapped_bytes_of(type);
    Lengths chunk = dataset.chunk;
    unsigned edges_are_raw = 0;
    if (!chunk.empty()) {
        check_hdf5(H5Pget_chunk_opts(creation, &edges_are_raw));
    }
    if (!swapped || (chunk.size() > variable.shape.size() && chunk.back() != 2) || edges_are_raw != 0 ||
        H5Pget_layout(creation) == H5D_COMPACT || H5Pget_external_count(creation) > 0) {
        return std::nullopt;
    }
    chunk.resize(std::min(chunk.size(), variable.shape.size()));
    return StoredForm{variable.shape,
                      dataset.chunk.empty() ? variable.shape : Shape(chunk),
                      size_of(variable.type),
                      *swapped,
                      chunk_storage_in(creation).steps,
                      H5Tget_size(type),
                      dataset.is_early && !dataset.compressed};
}

StoredForm writable_form_of(const Datasets::Dataset& dataset, const AnyVariable& variable) {
    std::optional<StoredForm> form = stored_form_of(dataset, variable);
    if (!form) {
        fail(ErrorCode::unsupported,
             "slabio cannot write its type or its chunks, or its values lie among the metadata or in other "
             "files");
    }
    return std::move(*form);
}

std::size_t stored_chunk_bytes(hid_t dataset, const Lengths& start) {
    hsize_t bytes = 0;
    return H5Dget_chunk_storage_size(dataset, start.data(), &bytes) >= 0 ? bytes : 0;
}

bool is_allocated_early(hid_t dataset) {
    H5D_alloc_time_t time{};
    check_hdf5(H5Pget_alloc_time(Handle(H5Dget_create_plist(dataset)), &time));
    return time == H5D_ALLOC_TIME_EARLY;
}

H5D_fill_value_t fill_status_of(hid_t creation) {
    H5D_fill_value_t status{};
    check_hdf5(H5Pfill_value_defined(creation, &status));
    return status;
}

bool is_never_filled(hid_t dataset) {
    const Handle creation(H5Dget_create_plist(dataset));
    H5D_fill_time_t time{};
    check_hdf5(H5Pget_fill_time(creation, &time));
    return time == H5D_FILL_TIME_NEVER || fill_status_of(creation) == H5D_FILL_VALUE_UNDEFINED;
}

}  // namespace slabio::detail
