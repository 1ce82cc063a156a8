#pragma once

#include <optional>
#include <span>

#include "formats/hdf5/handle.hpp"

namespace slabio::detail {

/// What HDF5 needs to read or write one box.
struct Transfer {
    hid_t dataset;
    hid_t type;
    Handle in_memory;
    Handle in_file;
};

/// With no box it selects nothing.
Transfer select(hid_t dataset, hid_t type, const std::optional<Box>& box);

/// Collective, if `list` says so. Where HDF5 can, it is one call, in which ranks compress different variables
/// at the same time.
void write_all(std::span<const Transfer> transfers, std::span<const void*> values, hid_t list);

}  // namespace slabio::detail
