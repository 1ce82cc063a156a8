#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "comm/communicator.hpp"
#include "journal/catalogue.hpp"
#include "reader/recovery.hpp"
#include "reader/steady_file.hpp"

namespace slabio::detail {

/// A rank's hold on the records of single blocks, as they were when the reader was opened.
///
/// Most readers never ask for them, and a million take 70 MB. So rank 0 hands them out only if they are few
/// or may change. Otherwise a rank that lacks them reads them from the file itself when it needs them.
class BlockRecords {
public:
    /// On rank 0: keeps them, and encodes what the other ranks need. That is nothing if they are only for
    /// `pass_by_all`.
    void keep(const RecoveredFile& recovered, bool are_only_passed, Encoder& encoder);
    /// On every rank.
    void decode(Decoder& decoder, const Stored& stored);
    /// Undoes those two.
    void forget() { parts_.reset(); }

    [[nodiscard]] const RecordedTable& table() const { return table_; }
    /// Throws if they must be read from the `file`, and it has lost some since.
    Catalogue& catalogue(const std::function<SteadyFile&()>& file);
    /// Collective. Visits each on every rank, and keeps none.
    void pass_by_all(const Communicator& comm, const EntryReader::Visit& visit);

private:
    [[nodiscard]] Spool read_from(SteadyFile& file) const;

    RecordedTable table_;
    std::uint64_t id_ = 0;
    std::uint64_t next_epoch_ = 0;
    std::vector<std::size_t> cells_;  ///< by variable
    bool is_index_settled_ = false;   ///< so that the records are just those that it has
    std::optional<Spool> parts_;
    std::optional<Catalogue> catalogue_;
};

}  // namespace slabio::detail
