#pragma once

#include <string>
#include <vector>

#include <slabio/settings.hpp>

namespace slabio::detail {

/// The registered numbers of the HDF5 filters that a variable's chunks pass through, in order.
using Filters = std::vector<unsigned>;

inline constexpr unsigned deflate_filter = 1;
inline constexpr unsigned shuffle_filter = 2;
inline constexpr unsigned zstd_filter = 32015;

Filters filters_for(const CompressionSettings& compression);
/// The level that was asked for, or a quick one. Throws if the codec has no such level.
unsigned level_of(const CompressionSettings& compression);

/// "shuffle, deflate"
std::string names_of(const Filters& filters);

}  // namespace slabio::detail
