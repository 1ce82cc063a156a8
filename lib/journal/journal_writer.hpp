#pragma once

#include <optional>
#include <set>
#include <vector>

#include "journal/definitions.hpp"
#include "journal/journal_layout.hpp"
#include "journal/record_list.hpp"
#include "journal/value_log.hpp"

namespace slabio::detail {

/// One rank's frames in the journal. One thread at a time may change them, and any may call the const
/// functions.
class JournalWriter {
public:
    /// `table` outlives this.
    JournalWriter(PosixFile file, std::uint64_t id, RunLayout layout, std::size_t seat, std::size_t rank,
                  const RecordedTable& table);

    // Nothing is durable before `sync`. What has a `checkpoint` counts only once that is complete.

    /// `first` adds the entries that come before the records.
    void add(const RecordList& records, std::uint64_t checkpoint,
             const std::function<void(EntryWriter&)>& first = {});
    void add(std::span<const SharedBundle> bundles, std::uint64_t checkpoint);
    void add(const JournaledPatch& patch);
    void add(const Definitions& definitions, std::uint64_t checkpoint, std::size_t anchor);
    /// Tells readers of the running job that recorded cells are about to change.
    void announce_overwrites();
    Mark& mark() { return mark_; }
    void write_mark() { write_in_place(file_, layout().extent(extents_.seat, 0).start, mark_, id_); }
    void write_state(RunState state);
    void sync();
    /// The same, for a mark that says nothing new of checkpoints.
    void flush() { file_.sync(); }
    /// If enough of this rank's frames no longer count, moves the rest to other extents, durably, and frees
    /// theirs. `retired` patches no longer do. It waits until the checkpoint with the last `definitions` is
    /// complete.
    void compact_if_due(std::uint64_t retired, std::uint64_t definitions);
    /// All that it has journaled, but for some that later ones have superseded.
    void for_each_record(const EntryReader::Visit& visit) const;

    /// Any thread may call it.
    void tell_of_failed_sync(std::string_view cause);
    /// Throws if any rank has.
    void confirm_no_sync_failed() const;
    /// Any thread may call it.
    void write_request(std::uint64_t count) {
        write_in_place(file_, layout().request(), Request{{rank_, count}}, id_);
    }
    [[nodiscard]] Stamp request() const {
        return read_in_place<Request>(file_, layout().request(), id_).value_or(Request());
    }
    /// Of a committer, by its number; all zeros if it cannot be read.
    [[nodiscard]] Mark mark_of(std::size_t committer) const {
        return read_in_place<Mark>(file_, layout().extent(committer, 0).start, id_).value_or(Mark());
    }

    [[nodiscard]] const PosixFile& file() const { return file_; }
    [[nodiscard]] const RunLayout& layout() const { return extents_.layout; }
    /// It belongs to the thread that puts.
    [[nodiscard]] ValueLog& log() { return log_; }

private:
    struct Extent {
        Run bytes;
        std::size_t used = mark_room;
    };
    /// Each kind of frame has its own maps, since one kind may be dropped without the other.
    struct Streams {
        explicit Streams(const RecordedTable& table) : plain(table), conditional(table) {}
        EntryWriter plain;
        std::optional<EntryWriter> conditional;
        std::uint64_t last_checkpoint = 0;
    };
    struct Survivors;

    void append(ByteSpan frame);
    void stamp(std::size_t offset);
    [[nodiscard]] std::uint64_t last_durable_checkpoint() const;
    void for_each_own_frame(const std::function<void(const Frame&)>& visit) const;
    [[nodiscard]] Survivors survivors(std::uint64_t retired) const;

    PosixFile file_;
    std::uint64_t id_;
    const RecordedTable& table_;
    Extents extents_;
    std::size_t rank_;
    Mark mark_;
    std::optional<Streams> streams_;
    std::uint64_t stamps_ = 0;
    std::vector<Extent> used_;                 ///< ascending, since a map must come before its records
    std::map<std::size_t, std::size_t> free_;  ///< extents: each one's size, by its start
    std::vector<std::weak_ptr<const Bundle>> bundles_;
    bool has_overwritten_ = false;
    std::size_t bytes_ = 0;
    std::size_t bytes_after_compaction_ = 0;
    std::size_t syncs_ = 0;
    bool may_have_waste_ = false;
    ValueLog log_{file_, id_, extents_, table_};
};

}  // namespace slabio::detail
