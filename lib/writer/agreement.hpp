#pragma once

#include <filesystem>

#include <slabio/writer.hpp>

#include "comm/communicator.hpp"

namespace slabio::detail {

/// Collective. Throws on every rank, naming the difference, unless all ranks passed what rank 0 did.
void check_same_arguments(const Communicator& comm, const std::filesystem::path& path, const Schema& schema,
                          const WriterOptions& options);

/// Collective. The settings as rank 0 reads them.
Settings shared_settings(const Communicator& comm, const WriterOptions& options);

}  // namespace slabio::detail
