#pragma once

#include <map>
#include <string>

#include "formats/hdf5/values.hpp"

namespace slabio::detail {

/// An open file's datasets, each opened when first used, and the reading of their boxes.
class Datasets {
public:
    struct Dataset {
        Handle handle;
        Handle space;  ///< kept, since HDF5 takes as long to make one as to read a small box
        MemoryType memory;
        Lengths chunk;  ///< empty if it is contiguous
        bool compressed;
        bool may_leave_gaps;  ///< whether a read may leave a part of its memory as it was
        bool is_early;        ///< its chunks get their places as soon as it has them
        bool is_idle = false;

        /// Of a chunk. NetCDF has one more dimension, for a complex number's parts.
        [[nodiscard]] Lengths start_of(const Shape& corner) const;
    };

    /// `cache_chunks`: whether the compressed variable being read keeps its chunks.
    Datasets(hid_t file, bool cache_chunks) : file_(file), cache_chunks_(cache_chunks) {}

    [[nodiscard]] bool has(const std::string& path) const;
    [[nodiscard]] std::string path_of(const std::string& variable) const;
    /// A variable's.
    const Dataset& operator[](const std::string& name);
    [[nodiscard]] Handle open(const std::string& path, std::size_t cache_bytes = 0) const;
    void close() { open_.clear(); }
    void close(const std::string& name) { open_.erase(name); }
    /// Closes those that were not asked for since the last call, since each that is open slows a flush.
    void close_idle();

    void read(const std::string& name, const Box& box, std::byte* values);

private:
    hid_t file_;
    bool cache_chunks_;
    std::map<std::string, Dataset> open_;
    std::string cached_;
};

/// Nothing unless its values lie in the file as whole cells of the variable's type, in either byte order.
std::optional<StoredForm> stored_form_of(const Datasets::Dataset& dataset, const AnyVariable& variable);

/// The same, or it throws.
StoredForm writable_form_of(const Datasets::Dataset& dataset, const AnyVariable& variable);

/// Makes a dataset's first dimension at least this long, in its `space` too.
void extend(hid_t dataset, hid_t space, std::size_t length);

/// The size in the file of the chunk that starts at a cell; 0 if there is none.
std::size_t stored_chunk_bytes(hid_t dataset, const Lengths& start);
/// Reads that chunk as it is stored. Throws if it has not passed through all of its filters.
void read_stored_chunk(hid_t dataset, const Lengths& start, std::span<std::byte> bytes);
/// The same, but gives false for such a chunk.
[[nodiscard]] bool try_to_read_stored_chunk(hid_t dataset, const Lengths& start, std::span<std::byte> bytes);

/// Steps through the starts of the chunks under `count`. False after the last.
bool next_chunk(Lengths& start, const Lengths& chunk, const Lengths& count);

/// A box in a dataset's own dimensions, which may end in NetCDF's for a complex number's parts.
struct Hyperslab {
    Hyperslab(hid_t space, const Box& box);

    Lengths start;
    Lengths count;
};

/// Whether its chunks get their places when it is created or extended.
bool is_allocated_early(hid_t dataset);

H5D_fill_value_t fill_status_of(hid_t creation);

/// Whether HDF5 leaves a reader's memory as it was where the dataset has no chunk.
bool is_never_filled(hid_t dataset);

}  // namespace slabio::detail
