#pragma once

#include <filesystem>
#include <memory>

#include "formats/backend.hpp"
#include "progress/stored.hpp"

namespace slabio::detail {

/// A file opened for reading, and what slabio has recorded of it.
struct Survey {
    Format format;
    std::unique_ptr<Backend> file;
    Stored stored;
};

/// On the calling rank alone.
Survey survey(const std::filesystem::path& path);

/// What the file holds, with the records' help where its format is ambiguous.
Contents describe(Backend& file, const Stored& stored);

}  // namespace slabio::detail
