#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "comm/communicator.hpp"
#include "progress/catalogue.hpp"
#include "reader/recovery.hpp"

namespace slabio::detail {

/// A rank's hold on the records of single blocks, as they were when the reader was opened.
///
/// Most readers never ask for them, and a million take 70 MB. So rank 0 keeps them, and hands them out only
/// if they are few or may change. Otherwise a rank reads them from the file itself when it needs them.
class BlockRecords {
public:
    /// On rank 0: keeps them, and encodes what the other ranks need. That is nothing if they are only for
    /// `pass_by_all`.
    void keep(const RecoveredFile& recovered, bool are_only_passed, Encoder& encoder);
    /// On every rank.
    void decode(Decoder& decoder, const std::filesystem::path& path, const RecordedTable& table);
    /// Undoes those two.
    void forget() { parts_.reset(); }

    [[nodiscard]] const RecordedTable& table() const { return table_; }
    /// Throws if they must be read, and the file has changed.
    Catalogue& catalogue();
    /// Collective. Visits each on every rank, and keeps none.
    void pass_by_all(const Communicator& comm, const EntryReader::Visit& visit);

private:
    std::filesystem::path path_;
    RecordedTable table_;
    std::uint64_t digest_ = 0;
    std::optional<Spool> parts_;
    std::optional<Catalogue> catalogue_;
};

}  // namespace slabio::detail
