#pragma once

// The room between a classic file's header and its data, which must never move.

#include "formats/netcdf/placement.hpp"

namespace slabio::detail {

/// What an `actual_range` of two doubles takes in the header.
inline constexpr std::size_t range_attribute_bytes = 48;

/// Ends the definitions of a file that had no variables, and leaves the room that the blueprint asks for.
void end_first_definitions(Pnetcdf& file, const Blueprint& blueprint, const Hints& hints);

/// Throws, naming the first that does not fit, unless the header can take these and keep the writer's mark.
void check_header_has_room(Pnetcdf& file, const Placement& placement, const SchemaParts& parts);

}  // namespace slabio::detail
