#pragma once

#include <filesystem>

#include <slabio/writer.hpp>

#include "comm/communicator.hpp"
#include "schema/facts.hpp"

namespace slabio::detail {

/// Collective. Throws on every rank, naming the difference, unless all ranks `make` the same facts of `what`.
void check_same_facts(const Communicator& comm, std::string_view what, const std::function<Facts()>& make);

/// The same for what they open a writer with.
void check_same_arguments(const Communicator& comm, const std::filesystem::path& path, const Schema& schema,
                          const WriterOptions& options);

/// Collective. The settings as rank 0 reads them.
Settings shared_settings(const Communicator& comm, const WriterOptions& options);

}  // namespace slabio::detail
