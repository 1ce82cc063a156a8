#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>

#include "progress/journal_writer.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

/// Carries the journal's patches out in the file, on rank 0's task thread.
///
/// For slabio, a patch counts as soon as its checkpoint is complete. Other programs see only the file, so a
/// patch that adds a step waits here until that step is *shown*, which is when a checkpoint has covered it.
class PatchApplier {
public:
    /// Unless it `sees_marks` of other ranks as they are written, it relies on `note_complete`.
    /// Readers on other nodes hear of a patch only by a sync, unless the file system `is_coherent`.
    PatchApplier(PosixTransport& transport, JournalWriter& journal, bool sees_marks, bool is_coherent)
        : transport_(transport),
          file_(transport.file()),
          journal_(journal),
          sees_marks_(sees_marks),
          is_coherent_(is_coherent) {}

    /// Before any patch. Each later one, and `end_run`, throws if another program has changed these first
    /// bytes.
    void watch_header(std::size_t bytes) { header_ = file_.read(0, bytes); }
    void add(JournaledPatch patch);
    /// The patches so far that have no more than `steps` are shown once `checkpoint` is complete.
    void show(std::size_t steps, std::uint64_t checkpoint);
    void note_complete(std::uint64_t checkpoint) { complete_ = std::max(complete_, checkpoint); }

    /// Writes the patches that are ready, and leaves their sync for later. While a reader asks for a pause it
    /// writes none, or if it `insists` waits for a second at most.
    void write_ready(bool insists);
    /// That, and the sync, unless that of the next checkpoint's values may soon serve. Returns whether some
    /// patch waits only for other ranks, for a reader or for its sync.
    bool do_what_is_ready();
    /// Makes durable the patches that were written.
    void retire();
    /// The same, just after a sync of the file.
    void note_synced();
    /// The same, and that no recovery will carry them out again: values may get the places that they wrote
    /// to.
    void retire_for_good() {
        retire();
        journal_.sync();
    }
    /// Tells readers that the file is about to change in other ways. No patch may be waiting.
    void end_run();

    /// How many patches are durable in the file. Any thread may ask.
    [[nodiscard]] std::uint64_t retired() const { return retired_; }

private:
    struct Waiting {
        JournaledPatch patch;
        std::uint64_t shown_with = 0;  ///< a checkpoint; 0 while it is hidden
    };

    [[nodiscard]] bool has_shown_patch() const {
        return !waiting_.empty() && waiting_.front().shown_with > 0;
    }
    bool is_complete(std::uint64_t checkpoint);
    void tell_readers();
    void confirm_header() const;

    PosixTransport& transport_;
    PosixFile& file_;
    JournalWriter& journal_;
    bool sees_marks_;
    bool is_coherent_;
    Bytes header_;  ///< as it should be in the file
    std::deque<Waiting> waiting_;
    std::size_t shown_steps_ = 0;
    std::uint64_t complete_ = 0;
    std::size_t awaited_committer_ =
        0;  ///< those before it have finished the first waiting patch's checkpoint
    RunState state_;
    std::chrono::steady_clock::time_point written_at_;
    std::uint64_t written_checkpoint_ = 0;  ///< that of the last patch that was begun
    std::atomic<std::uint64_t> retired_ = 0;
};

}  // namespace slabio::detail
