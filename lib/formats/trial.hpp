#pragma once

#include "formats/backend.hpp"

namespace slabio::detail {

/// Describes a file that was just made from a blueprint of a whole schema. Throws if it differs from that: a
/// library may alter what it does not refuse, as NetCDF does with names that are not in normal form.
Contents read_back(Format format, const std::filesystem::path& path, const Blueprint& blueprint);

/// Has the format's library make a file in memory of just the unusual names and attributes, and reads it
/// back. So its rules hold, and nobody pays for them whose names are plain.
void try_unusual_parts(Format format, const SchemaParts& parts);

}  // namespace slabio::detail
