#pragma once

#include <filesystem>

#include "cli/check/probes.hpp"

namespace slabio::cli {

/// Collective. Writes a small file with the settings in force, in the ways that try a file system hardest,
/// and reads and verifies it. Throws on all ranks unless every value is right, and a second writer was kept
/// out.
void write_and_verify(const Peers& peers, const std::filesystem::path& path);

}  // namespace slabio::cli
