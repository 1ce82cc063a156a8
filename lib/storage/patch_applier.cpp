#include "storage/patch_applier.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace slabio::detail {

void PatchApplier::begin(std::size_t header_bytes, std::size_t end) {
    header_ = file_.read(0, header_bytes);
    state_.end = end;
    journal_.write_state(state_);
}

bool PatchApplier::is_complete(std::uint64_t checkpoint) {
    if (complete_ >= checkpoint || !sees_marks_) {
        return complete_ >= checkpoint;
    }
    while (awaited_committer_ < journal_.layout().committers &&
           journal_.mark_of(awaited_committer_).synced >= checkpoint) {
        ++awaited_committer_;
    }
    complete_ = awaited_committer_ == journal_.layout().committers ? checkpoint : complete_;
    return complete_ >= checkpoint;
}

void PatchApplier::tell_readers() {
    journal_.write_state(state_);
    if (!is_coherent_) {
        journal_.sync();
    }
}

void PatchApplier::confirm_header() const {
    if (file_.read(0, header_.size()) != header_) {
        fail_changed_by_another("its header differs");
    }
}

void PatchApplier::write_ready(bool insists) {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 1s;
    while (!waiting_.empty() && is_complete(waiting_.front().checkpoint)) {
        if (journal_.file().sees_flag(pause_flag) &&
            (!insists || std::chrono::steady_clock::now() < deadline)) {
            if (!insists) {
                return;
            }
            std::this_thread::sleep_for(1ms);
            continue;
        }
        const JournaledPatch& next = waiting_.front();
        confirm_header();
        state_.begun = next.number;
        tell_readers();
        carry_out(file_, next.patch);
        if (const auto edit = next.patch.edits().find(0);
            !header_.empty() && edit != next.patch.edits().end()) {
            header_.resize(std::max(header_.size(), edit->second.size()));
        }
        next.patch.lay_over(0, header_);
        transport_.note_unsynced();
        written_at_ = std::chrono::steady_clock::now();
        written_checkpoint_ = next.checkpoint;
        state_.end = next.end;
        written_rows_ = next.rows;
        waiting_.pop_front();
        awaited_committer_ = 0;
    }
}

void PatchApplier::retire() {
    if (state_.retired < state_.begun) {
        transport_.sync();
        note_synced();
    }
}

void PatchApplier::note_synced() {
    if (state_.retired < state_.begun) {
        state_.retired = state_.begun;
        state_.checkpoint = written_checkpoint_;
        state_.rows = written_rows_;
        journal_.write_state(state_);
        retired_ = state_.retired;
    }
}

bool PatchApplier::do_what_is_ready() {
    write_ready(false);
    if (!is_coherent_ || std::chrono::steady_clock::now() - written_at_ > std::chrono::milliseconds(20)) {
        retire();
    }
    return state_.retired < state_.begun ||
           (!waiting_.empty() && (sees_marks_ || complete_ >= waiting_.front().checkpoint));
}

void PatchApplier::expect_fewer_rows() {
    std::ranges::for_each(waiting_, [](JournaledPatch& each) { each.rows = 0; });
    state_.rows = written_rows_ = 0;
    journal_.write_state(state_);
    journal_.sync();
}

Patch PatchApplier::hand_over() {
    retire();
    if (!is_coherent_ && !header_.empty()) {
        file_.refresh();
    }
    confirm_header();
    Patch all;
    for (const JournaledPatch& each : std::exchange(waiting_, {})) {
        all.merge(each.patch);
    }
    return all;
}

void PatchApplier::end_run() {
    state_.checkpoint = complete_;
    state_.has_ended = 1;
    tell_readers();
}

}  // namespace slabio::detail
