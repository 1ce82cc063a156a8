#pragma once

#include <filesystem>
#include <string>

#include "bench/harness.hpp"
#include "formats/hdf5/handle.hpp"

namespace slabio::bench {

/// A new file of one dataset, through HDF5's MPI-IO driver: with no filling, aligned, and with collective
/// metadata.
class ParallelHdf5 {
public:
    /// Collective. With no `chunks` it is contiguous.
    ParallelHdf5(const std::filesystem::path& path, const std::string& name, hid_t type, const Shape& shape,
                 const Shape& chunks, const Hints& hints = {});

    /// Independent.
    void put(const Box& box, const void* values) const;
    /// Collective. The boxes lie side by side, and `values` has each row of them all before the next.
    void put_together(std::span<const Box> boxes, const void* values) const;
    /// Collective.
    void close_durably();

private:
    void write(std::span<const Box> boxes, const void* values, hid_t transfer) const;

    hid_t type_;
    detail::Handle file_;
    detail::Handle space_;
    detail::Handle dataset_;
};

}  // namespace slabio::bench
