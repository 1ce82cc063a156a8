#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "progress/definitions.hpp"
#include "progress/journal_layout.hpp"
#include "progress/record_list.hpp"

namespace slabio::detail {

/// One rank's end of the journal. One thread at a time may change it, and any may call the const functions.
class JournalWriter {
public:
    /// `table` outlives this.
    JournalWriter(PosixFile file, std::uint64_t id, RunLayout layout, Committers committers, std::size_t rank,
                  const RecordedTable& table);

    // Nothing is durable before `sync`.

    /// With a `checkpoint`, they count only once that is complete. Checkpoints never go back.
    void add(const RecordList& records, std::optional<StepCount> steps = {}, std::uint64_t checkpoint = 0);
    void add(const JournaledPatch& patch);
    void add(const Definitions& definitions, std::uint64_t checkpoint, std::size_t anchor);
    /// The same for records that revoke cells, which readers of the running job hear of.
    void add_revocations(const RecordList& records);
    Mark& mark() { return mark_; }
    void write_mark() { write_in_place(file_, layout_.extent(mark_.rank, 0), mark_, id_); }
    void write_state(RunState state);
    void sync();
    /// Any thread may call it.
    void tell_of_failed_sync(std::string_view cause);
    /// Throws if any rank has.
    void confirm_no_sync_failed() const;

    /// If enough of this rank's frames no longer count, moves the rest to other extents, durably, and frees
    /// theirs. `retired` patches no longer do.
    void compact_if_due(std::uint64_t retired);

    [[nodiscard]] const PosixFile& file() const { return file_; }
    [[nodiscard]] std::size_t committers() const { return committers_.count; }
    /// Of a committer, by its number; all zeros if it cannot be read.
    [[nodiscard]] Mark mark_of(std::size_t committer) const {
        return read_in_place<Mark>(file_, layout_.extent(committers_.rank(committer), 0), id_)
            .value_or(Mark());
    }

private:
    struct Extent {
        std::size_t number;
        std::size_t used = mark_room;
    };
    /// Each kind of frame has its own maps, since one kind may be dropped without the other.
    struct Streams {
        explicit Streams(const RecordedTable& table) : plain(table), conditional(table) {}

        EntryWriter plain;
        EntryWriter conditional;
    };
    struct Survivors;

    void append(ByteSpan frame);
    void stamp(std::size_t offset);
    [[nodiscard]] std::uint64_t last_durable_checkpoint() const;
    void for_each_own_frame(const std::function<void(const Frame&)>& visit) const;
    [[nodiscard]] Survivors survivors(std::uint64_t retired) const;

    PosixFile file_;
    std::uint64_t id_;
    RunLayout layout_;
    Committers committers_;
    const RecordedTable& table_;
    Mark mark_;
    std::optional<Streams> streams_;
    std::uint64_t stamps_ = 0;

    std::vector<Extent> extents_;  ///< ascending, since a map must come before its records
    std::set<std::size_t> free_extents_;
    std::size_t extents_taken_ = 0;
    std::size_t bytes_ = 0;
    std::size_t bytes_after_compaction_ = 0;
    bool may_have_waste_ = false;
};

}  // namespace slabio::detail
