// How a session's unlimited dimension grows, and is taken back.
#include <algorithm>

#include "support/fail.hpp"
#include "support/notation.hpp"
#include "writer/session.hpp"

namespace slabio::detail {

const Dimension& Session::unlimited() const {
    const Dimension* dimension = schema_.find_unlimited();
    if (dimension == nullptr) {
        fail(ErrorCode::usage, "there are no steps, since the schema has no unlimited dimension");
    }
    return *dimension;
}

/// Collective, while nothing waits. The file grows if need be and is synced, before any record can name a new
/// step.
void Session::set_steps(std::size_t steps) {
    stored_steps_ = std::max(stored_steps_, steps);
    together([&] { store_->file().grow(unlimited().name, stored_steps_); });
    save_metadata();
    together([&] { store_->set_stored_steps(stored_steps_); });
    steps_ = steps;
    for (std::size_t i = 0; i < variables_.size(); ++i) {
        if (opening_.table[i].has_steps) {
            variables_[i].shape[0] = steps;
        }
    }
}

std::size_t Session::next_step() {
    check_open();
    static_cast<void>(unlimited());
    if ((attend(wants_step) & has_waiting) != 0) {
        deliver([&] { store_->exchange(); });
    }
    // The disk is still at work on the last step while the file grows, and one sync serves both.
    set_steps(steps_ + 1);
    if (settings_.sync.mode != SyncMode::off) {
        together([&] { store_->recorder().save_all(); });
    }
    next_epoch();
    fill_first(steps_ - 1, true);
    if (comm_.is_root()) {
        store_->recorder().note_steps(steps_);
    }
    return steps_ - 1;
}

void Session::rewind_to_step(std::size_t step) {
    check_open();
    static_cast<void>(unlimited());
    attend(wants_rewind);
    const std::size_t roots = comm_.allreduce(comm_.is_root() ? step : 0, MPI_SUM);
    comm_.all_or_none([&] {
        if (step != roots) {
            fail(ErrorCode::usage, "rewinds to step {} while rank 0 rewinds to step {}", spoken_index(step),
                 spoken_index(roots));
        }
        if (step > steps_) {
            fail(ErrorCode::invalid_argument, "cannot rewind to step {}: there are only {} steps",
                 spoken_index(step), steps_);
        }
    });
    collective_checkpoint(true);
    next_epoch();
    together([&] {
        // First the cells and then the count: a kill in between leaves steps that read as missing.
        Recorder& recorder = store_->recorder();
        recorder.revoke_steps(step, stored_steps_);
        if (comm_.is_root()) {
            recorder.note_steps(step);
            recorder.save_all();
        }
        for (std::size_t i = 0; i < variables_.size(); ++i) {
            if (opening_.table[i].has_steps) {
                plan_.drop_from_step(i, step);
            }
        }
    });
    next_epoch();
    set_steps(step);
}

}  // namespace slabio::detail
