#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "formats/backend.hpp"
#include "progress/audit.hpp"
#include "progress/stored.hpp"

namespace slabio::detail {

/// A file opened for reading, and what slabio has recorded of it.
struct Survey {
    Format format;
    std::unique_ptr<Backend> file;
    Contents contents{};
    Stored stored{};
    std::unique_ptr<Audit> audit{};  ///< settled; null if there are no records
    std::vector<Record>
        cut_off{};  ///< revocations of what lies beyond the file's end, not yet in the journal
};

/// On the calling rank alone.
Survey survey(const std::filesystem::path& path);

/// What the file holds, with the table's help where its format is ambiguous.
Contents describe(Backend& file, const VariableTable& table);

/// The file's variable that records are about; null if another program has removed or changed it.
const VariableDefinition* find_recorded(const Schema& in_file, const RecordedVariable& variable);

}  // namespace slabio::detail
