#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include <slabio/shape.hpp>

#include "bench/harness.hpp"

namespace slabio::bench {

/// One rank's columns of a variable of rows × 256 × 16 P bytes, with or without a gap after the first 256.
class Columns {
public:
    using Byte = std::uint8_t;
    static constexpr const char* name = "field";
    static constexpr std::size_t lines = 256;
    static constexpr std::size_t width = 16;
    static constexpr std::size_t plane = lines * width;
    static constexpr std::size_t head = 256;
    static constexpr std::size_t gap = 16;

    Columns(std::size_t rows, bool has_gap);

    [[nodiscard]] std::span<const Byte> first() const { return all().first(head); }
    [[nodiscard]] std::span<const Byte> rest() const { return all().subspan(head + gap_); }
    [[nodiscard]] std::span<const Byte> all() const { return memory_; }
    [[nodiscard]] bool has_gap() const { return gap_ > 0; }

    /// Checks this rank's share of the rows, which `read` gets from the file a box at a time.
    void check(const std::function<void(const Box& rows, std::span<Byte> values)>& read) const;

    Shape shape;
    Box box;

private:
    std::size_t gap_;
    std::vector<Byte> memory_;
};

// The contenders keep a reference to the columns.

/// A subarray as the file's view, and the segments as the memory's datatype.
Contender mpi_write_all(const std::string& name, const Columns& columns, const Hints& hints = {});
/// Parallel HDF5 at its best: each rank's columns have chunks of their own, which it writes independently.
Contender hdf5_columns(const std::string& name, const Columns& columns);
/// Reads any of the three formats back with NetCDF-C.
void check_field(const std::filesystem::path& path, const Columns& columns);
/// Only in builds that found ADIOS2.
Contender adios2_columns(const std::string& name, const Columns& columns, Tuning tuning);

}  // namespace slabio::bench
