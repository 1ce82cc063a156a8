#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>

#include "journal/journal_writer.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

/// Carries the journal's patches out in the file, on rank 0's task thread.
/// A patch waits here until its checkpoint is complete, since it names chunks that other ranks write.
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

    /// Before any patch. Each later one, and `hand_over`, throws if another program has changed the first
    /// `header_bytes`. `end` is as in `RunState`.
    void begin(std::size_t header_bytes, std::size_t end);
    void add(JournaledPatch patch) { waiting_.push_back(std::move(patch)); }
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
    /// Before a patch that shortens the file is added, lest that pass for an earlier copy.
    void expect_fewer_rows();
    /// Leaves the patches that wait to the caller, as one.
    [[nodiscard]] Patch hand_over();
    /// After that: tells readers that the file is about to change in other ways.
    void end_run();

    /// How many patches are durable in the file. Any thread may ask.
    [[nodiscard]] std::uint64_t retired() const { return retired_; }

private:
    bool is_complete(std::uint64_t checkpoint);
    void tell_readers();
    void confirm_header() const;

    PosixTransport& transport_;
    PosixFile& file_;
    JournalWriter& journal_;
    bool sees_marks_;
    bool is_coherent_;
    Bytes header_;  ///< as it should be in the file
    std::deque<JournaledPatch> waiting_;
    std::uint64_t complete_ = 0;
    std::size_t awaited_committer_ =
        0;  ///< those before it have finished the first waiting patch's checkpoint
    RunState state_;
    std::chrono::steady_clock::time_point written_at_;
    std::uint64_t written_rows_ = 0;
    std::uint64_t written_checkpoint_ = 0;  ///< that of the last patch that was begun
    std::atomic<std::uint64_t> retired_ = 0;
};

}  // namespace slabio::detail
