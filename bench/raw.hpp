#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "bench/harness.hpp"
#include "support/posix_file.hpp"

namespace slabio::bench {

/// Every rank's bytes end to end with `pwrite`, and one fsync. Tuned, it has the disk start on each 8 MiB at
/// once.
Contender raw(std::span<const std::byte> bytes, Tuning tuning = Tuning::defaults);
/// The same past the page cache, where the file system allows: from two threads, into room that was reserved
/// at once, and from a copy in whole pages that is made outside the timing.
Contender raw_direct(std::span<const std::byte> bytes);

/// The three. The limit for writing is whichever is fastest, which a goal calls `fastest_raw`.
std::vector<Contender> raw_writers(std::span<const std::byte> bytes);

/// Collective. Rank 0 makes the file, since some network file systems fail where two nodes try at once.
detail::PosixFile create_together(const std::filesystem::path& path);

/// Collective. Reads back this rank's part of such a file with `pread`.
void read_raw(const std::filesystem::path& path, std::span<std::byte> bytes);

}  // namespace slabio::bench
