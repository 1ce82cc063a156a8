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
    brings_revocations = first_free_flag << 6U,
};

constexpr Flags variable_flags = ~Flags{0} << 32U;

constexpr Flags flag_of(std::size_t variable) {
    return Flags{1} << (32 + variable % 32);
}

/// A rank whose disk refuses even its mark has no other way to say so.
constexpr std::chrono::minutes longest_wait_for_a_mark(10);
/// All that depends on this one is the last save of a writer that has already failed.
constexpr std::chrono::seconds longest_wait_for_a_failed_rank(2);

}  // namespace

void WriteOrder::add_overwrite(const Record* revocation) {
    has_overwrites_ = true;
    if (revocation != nullptr) {
        pipeline_.add_revocation(*revocation);
    }
}

void WriteOrder::learn_of_earlier_runs(const std::vector<std::vector<Region>>& written) {
    for (std::size_t variable = 0; variable < written.size() && !pipeline_.is_coherent(); ++variable) {
        if (!written[variable].empty()) {
            earlier_runs_.emplace(variable, written[variable]);
        }
    }
}

bool WriteOrder::reads_the_truth(std::size_t variable, const Box& tile) const {
    const auto earlier = earlier_runs_.find(variable);
    // The collective route reads and writes through more than one descriptor.
    return pipeline_.is_coherent() ||
           (shared_file_ == nullptr && !has(written_alone_, flag_of(variable)) &&
            (earlier == earlier_runs_.end() || !earlier->second.may_overlap(tile)));
}

void WriteOrder::await_other_ranks() {
    const auto waiting = profile_.phase(Activity::waiting);
    const Post& post = pipeline_.post();
    for (std::size_t committer = 0; passed_ < fences_ && committer < post.committers.count; ++committer) {
        const std::size_t rank = post.committers.rank(committer);
        Mark mark;
        const auto has_news = [&] {
            mark = pipeline_.mark_of(committer);
            return mark.fence >= fences_ || mark.has_failed != 0;
        };
        if (rank == post.rank) {
            continue;
        }
        if (!failed_.empty() && failed_[rank] != std::byte{0}) {
            poll_until(has_news, longest_wait_for_a_failed_rank);
        } else if (!poll_until(has_news, longest_wait_for_a_mark)) {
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

void WriteOrder::before_lone_writes(std::size_t variable) {
    written_alone_ |= flag_of(variable);
    if (must_follow_others()) {
        await_other_ranks();
    }
    pipeline_.save_revocations();
}

void WriteOrder::before_reading() {
    await_other_ranks();
    pipeline_.prepare_to_read();
}

Flags WriteOrder::agree(Flags own) {
    const Flags all = coordinator_.agree(own | written_alone_);
    written_alone_ = all & variable_flags;
    return all;
}

void WriteOrder::save_revocations_together() {
    const RecordList all = funnel_.collect(pipeline_.take_revocations());
    coordinator_.agree_on([&] {
        all.for_each([&](const Record& record) { pipeline_.add_revocation(record); });
        pipeline_.save_revocations();
        pipeline_.finish_revocations();
    });
}

WriteOrder::Terms WriteOrder::before_exchange(const Exchange& own) {
    coordinator_.attempt([&] {
        pipeline_.rethrow_failure();
        if (own.has_fragments && !funnel_.is_needed()) {
            pipeline_.save_revocations();
        }
        if (own.has_fragments) {
            pipeline_.finish_revocations();
        }
    });
    const Flags all =
        agree(flag_if(own.has_fragments, brings_fragments) |
              flag_if(own.has_scattered_cells, brings_scattered_cells) |
              flag_if(own.has_fragments && pipeline_.has_unsaved_revocations(), brings_revocations) |
              flag_if(own.has_fragments && (has_overwrites_ || own.follows_own_writes), needs_settling) |
              flag_if(!pipeline_.has_published(last_lone_write_), is_writing_alone));
    if (has(all, brings_revocations)) {
        save_revocations_together();
    }
    const bool settles = has(all, needs_settling) || (has(all, brings_scattered_cells) &&
                                                      has(all, is_writing_alone) && pipeline_.is_coherent());
    if (settles) {
        settle();
    }
    return {has(all, brings_fragments), settles || !has(all, is_writing_alone) || !pipeline_.is_coherent()};
}

void WriteOrder::before_batch() {
    if (has(coordinator_.agree(flag_if(must_follow_others(), needs_settling)), needs_settling)) {
        settle();
    }
    has_overwrites_ = false;  // No write that they could overtake is under way any more.
}

Flags WriteOrder::fence(Flags flags) {
    if (shared_file_ != nullptr && !pipeline_.is_coherent()) {
        coordinator_.insist([&] { profile_.io.syncs += shared_file_->sync() ? 1 : 0; });
    }
    if (!pipeline_.post().is_committer) {
        coordinator_.attempt([&] { pipeline_.publish_writes(); });
    }
    const Flags all = agree(flags | flag_if(!pipeline_.has_published(pipeline_.writes_queued()), is_writing) |
                            flag_if(std::exchange(has_filled_holes_, false), filled_holes));
    pipeline_.note_news();
    if (!has(all, is_writing) || comm_.size() == 1) {
        passed_ = fences_;
        return all;
    }
    ++fences_;
    fence_behind_holes_ = has(all, filled_holes) ? fences_ : fence_behind_holes_;
    if (pipeline_.post().is_committer) {
        coordinator_.attempt([&] { pipeline_.publish_fence(fences_); });
    }
    return all;
}

void WriteOrder::learn_who_has_failed(bool has_this_rank) {
    failed_ = comm_.all_gather(Bytes{static_cast<std::byte>(has_this_rank)});
}

void WriteOrder::settle() {
    coordinator_.attempt([&] { pipeline_.publish_writes(); });
    agree(0);
    pipeline_.note_news();
    passed_ = fences_;
}

}  // namespace slabio::detail
