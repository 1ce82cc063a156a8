#pragma once

// How slabio knows its own CDF-5 file from what other programs make of it, or do to it (docs/format.md).

#include "formats/netcdf/placement.hpp"

namespace slabio::detail {

/// It lies just before the data, in the room that the header has to grow in.
inline constexpr std::string_view cdf5_writers_mark = "SLBWRITE";

inline std::size_t cdf5_mark_offset(const Placement& placement) {
    return placement.data_offset() - cdf5_writers_mark.size();
}

bool has_cdf5_mark(const FileImage& file, const Placement& placement);

/// Whether there are too many values for `sample_checksum` to take in all.
bool is_only_sampled(const Placement& placement);

/// The checksum of all values if they are few, and otherwise of a sample that is spread over the variables.
std::uint64_t sample_checksum(const FileImage& file, const Placement& placement);

}  // namespace slabio::detail
