#pragma once

#include "writer/opening.hpp"

namespace slabio::detail {

/// On one rank: takes the lock, and creates the file or reopens it, so that it is marked open, all its
/// metadata is durable, and its records are in the journal. What was at `path` is unharmed if the arguments
/// are refused. If the file is a copy, there is an `original`.
Opening prepare_file(const std::filesystem::path& path, const Schema& schema, const WriterOptions& options,
                     Settings settings, CommonFileSystem system, std::size_t ranks, const Original* original,
                     RootState& root);

}  // namespace slabio::detail
