#include "storage/write_order.hpp"

#include "comm/mpi_call.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

enum OrderFlag : Flags {
    is_writing = first_free_flag,
    is_writing_alone = first_free_flag << 1U,
    needs_settling = first_free_flag << 2U,
    brings_fragments = first_free_flag << 3U,
    brings_scattered_cells = first_free_flag << 4U,
    filled_holes = first_free_flag << 5U,
};

/// A rank whose disk refuses even its mark has no other way to say so.
constexpr std::chrono::minutes longest_wait_for_a_mark(10);

}  // namespace

void WriteOrder::add_overwrite(Record revocation) {
    has_overwrites_ = true;
    pipeline_.add_revocation(std::move(revocation));
}

void WriteOrder::await_other_ranks() {
    const auto waiting = profile_.phase(Activity::waiting);
    for (int rank = 0; passed_ < fences_ && rank < comm_.size(); ++rank) {
        Mark mark;
        const auto has_news = [&] {
            mark = pipeline_.mark_of(static_cast<std::size_t>(rank)).value_or(Mark());
            return mark.fence >= fences_ || mark.has_failed != 0;
        };
        if (rank == comm_.rank()) {
            continue;
        }
        if (!poll_until(has_news, longest_wait_for_a_mark)) {
            fail(ErrorCode::io, "rank {} has not finished its writes in {} minutes; its disk may have failed",
                 rank, longest_wait_for_a_mark.count());
        }
        if (mark.fence < fences_) {
            fail(ErrorCode::io, "rank {} could not finish the writes that this rank's must follow", rank);
        }
    }
    passed_ = fences_;
}

bool WriteOrder::must_follow_others() const {
    return passed_ < fences_ && (has_overwrites_ || passed_ < fence_behind_holes_);
}

void WriteOrder::before_lone_writes() {
    if (must_follow_others()) {
        await_other_ranks();
    }
    pipeline_.save_revocations();
}

void WriteOrder::before_reading() {
    pipeline_.finish_writes();
    await_other_ranks();
}

WriteOrder::Terms WriteOrder::before_exchange(const Exchange& own) {
    coordinator_.attempt(
        [&] { own.has_fragments ? pipeline_.finish_revocations() : pipeline_.rethrow_failure(); });
    const Flags all = coordinator_.agree(
        flag_if(own.has_fragments, brings_fragments) |
        flag_if(own.has_scattered_cells, brings_scattered_cells) |
        flag_if(own.has_fragments && (has_overwrites_ || own.follows_own_writes), needs_settling) |
        flag_if(!pipeline_.has_written(last_lone_write_), is_writing_alone));
    const bool settles =
        has(all, needs_settling) || (has(all, brings_scattered_cells) && has(all, is_writing_alone));
    if (settles) {
        settle();
    }
    return {has(all, brings_fragments), is_coherent_ && (settles || !has(all, is_writing_alone))};
}

void WriteOrder::before_batch() {
    if (has(coordinator_.agree(flag_if(must_follow_others(), needs_settling)), needs_settling)) {
        settle();
    }
    has_overwrites_ = false;  // No write that they could overtake is under way any more.
}

Flags WriteOrder::fence(Flags flags) {
    if (!is_coherent_) {
        coordinator_.attempt([&] { pipeline_.finish_writes(); });
    }
    const Flags all =
        coordinator_.agree(flags | flag_if(!pipeline_.has_written(pipeline_.writes_queued()), is_writing) |
                           flag_if(std::exchange(has_filled_holes_, false), filled_holes));
    if (!has(all, is_writing) || comm_.size() == 1) {
        passed_ = fences_;
        return all;
    }
    ++fences_;
    fence_behind_holes_ = has(all, filled_holes) ? fences_ : fence_behind_holes_;
    coordinator_.attempt([&] { pipeline_.publish_fence(fences_); });
    return all;
}

void WriteOrder::settle() {
    coordinator_.agree_on([&] { pipeline_.finish_writes(); });
    passed_ = fences_;
}

}  // namespace slabio::detail
