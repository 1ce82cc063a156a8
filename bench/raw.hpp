#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>

#include "bench/harness.hpp"

namespace slabio::bench {

/// The limit for writing: every rank's bytes end to end with `pwrite`, and one fsync.
Contender raw(std::span<const std::byte> bytes, const std::string& name = "raw");

/// Collective. Reads back this rank's part of such a file with `pread`.
void read_raw(const std::filesystem::path& path, std::span<std::byte> bytes);

}  // namespace slabio::bench
