#pragma once

// The room between a classic file's header and its data, and the definitions that use it up.

#include "formats/netcdf/placement.hpp"

namespace slabio::detail {

/// What an `actual_range` of two doubles takes in the header.
inline constexpr std::size_t range_attribute_bytes = 48;
inline constexpr std::size_t label_and_mark_bytes = 72;

/// Ends the definitions of a file that had no variables, and leaves the room that the blueprint asks for.
void end_first_definitions(Pnetcdf& file, const Blueprint& blueprint, const Hints& hints);

/// By how much these would lengthen the header, at most.
std::size_t header_bytes_for(Pnetcdf& file, const Placement& placement, const SchemaParts& parts);

/// In a copy of a header that has the room for it. New variables come behind the old ones of their kind.
void define_late(Pnetcdf& file, const Placement& placement, const Blueprint& blueprint, const Hints& hints);

}  // namespace slabio::detail
