// How a rank reads back or saves values that another holds, though that one may be computing or waiting for
// it. It leaves a *request* in the journal, which a committer looks at for as long as it holds anything back.
// The committer then writes or saves what it has, and says so in its mark.

#include "writer/data_path.hpp"

#include <thread>

#include "support/fail.hpp"

namespace slabio::detail {
namespace {

using namespace std::chrono_literals;

/// A rank whose disk refuses even its mark, and that makes no call, has no way to say so.
constexpr std::chrono::minutes longest_wait_for_a_mark(10);
constexpr auto most_between_looks = 500ms;

}  // namespace

void DataPath::note_fence(bool is_published) {
    fence_ = recorder.epoch();
    if (is_published) {
        passed_fence_ = announced_fence_ = fence_;
        announced_batches_ = mail.taken();
        cache.wait_for(0);
    }
    between_looks_ = is_local(opening_.destination.file_system) ? 4ms : 100ms;
    next_look_ = Clock::now() + between_looks_;
}

bool DataPath::have_all_passed_fence() {
    for (std::size_t committer = 0; passed_fence_ < fence_ && committer < seat.committers; ++committer) {
        if (committer != seat.number && pipeline.mark_of(committer).fence < fence_) {
            return false;
        }
    }
    passed_fence_ = fence_;
    cache.wait_for(0);
    pipeline.note_news();
    return true;
}

void DataPath::answer_requests() {
    between_looks_ = std::clamp<Clock::duration>(2 * between_looks_, 4ms, most_between_looks);
    next_look_ = Clock::now() + between_looks_;
    if (!opening_.destination.is_coherent) {
        pipeline.journal().file().refresh();
    }
    const Stamp request = pipeline.journal().request();
    const bool is_asked = std::exchange(is_asked_, false) || request != last_request_;
    if (std::exchange(last_request_, request) != request && request.count % 2 == 1 && owes_a_save()) {
        timer.request(Clock::now());
    }
    if (is_asked && holds_back()) {
        between_looks_ = {};
        const bool shows_all = cache.preview() || (have_all_passed_fence() && cache.preview());
        announced_batches_ = shows_all ? mail.taken() : announced_batches_;
        pipeline.announce(announced_fence_ = fence_, announced_batches_);
    }
}

void DataPath::await_mark(std::size_t committer, Question question,
                          const std::function<bool(const Mark&)>& suffices) {
    const auto waiting = profile_.phase(Activity::waiting);
    const int rank =
        seat.committers == seat.ranks ? static_cast<int>(committer) : aggregators.rank_of(committer);
    const Clock::time_point begun = Clock::now();
    Clock::time_point asked{};
    for (Mark mark = pipeline.mark_of(committer); !suffices(mark); mark = pipeline.mark_of(committer)) {
        if (mark.failure[0] != 0) {
            fail(ErrorCode::io, "rank {} could not write the values that this rank is to {}: {}", rank,
                 question == Question::save ? "save" : "read", mark.failure.data());
        }
        if (const std::optional<Error>& failure = mail.others_failure()) {
            throw Error(*failure);
        }
        const Clock::time_point now = Clock::now();
        if (now - begun > longest_wait_for_a_mark) {
            fail(ErrorCode::io, "rank {} has not finished its writes in {} minutes; its disk may have failed",
                 rank, longest_wait_for_a_mark.count());
        }
        if (now - asked > 100ms) {
            asked = now;
            pipeline.confirm_lease();
            pipeline.journal().write_request(2 * ++requests_ + (question == Question::save ? 1 : 0));
            if (!opening_.destination.is_coherent) {
                pipeline.journal().flush();
            }
            if (pipeline.may_call_mpi() && mail.has_all_answers()) {
                mail.ask(rank, Bytes{static_cast<std::byte>(question)});
            }
        }
        advance();
        coordinator_.throw_if_failed();
        do_what_is_due(now);
        std::this_thread::sleep_for(opening_.destination.is_coherent ? 100us : 2ms);
    }
    pipeline.note_news();
}

void DataPath::await_fence() {
    for (std::size_t committer = 0; passed_fence_ < fence_ && committer < seat.committers; ++committer) {
        if (committer != seat.number) {
            await_mark(committer, Question::publish, [&](const Mark& mark) { return mark.fence >= fence_; });
        }
    }
    passed_fence_ = fence_;
    cache.wait_for(0);
}

void DataPath::await_batches(int owner) {
    // More may be taken meanwhile, and leave the outbox.
    while (published_batches_[owner] < outbox.last_taken_by(owner)) {
        await_mark(committer_of(owner), Question::publish, [&](const Mark& mark) {
            return (published_batches_[owner] = mark.batches) >= outbox.last_taken_by(owner);
        });
    }
}

// Puts to a late variable count only once all committers have saved the checkpoint that defines it.
void DataPath::save_own_puts() {
    save_and_wait();
    if (pipeline.has_mpi_transport()) {
        return;  // Only a call of theirs can sync what the others have written.
    }
    std::map<std::size_t, std::uint64_t> awaited;
    for (std::size_t committer = 0; checkpoint_of_all_ < checkpoint && committer < seat.committers;
         ++committer) {
        awaited[committer] = 0;
    }
    for (const auto& [owner, batches] : outbox.take_receipts()) {
        awaited[committer_of(owner)] = batches;
    }
    for (const auto& each : awaited) {
        await_mark(each.first, Question::save, [&](const Mark& mark) {
            return mark.checkpoint >= checkpoint && mark.saved_batches >= each.second;
        });
    }
    checkpoint_of_all_ = checkpoint;
    if (!awaited.empty()) {
        pipeline.journal().flush();  // A mark can be read before it is durable.
    }
}

void DataPath::publish_own() {
    cache.preview();
    pipeline.finish_writes();
    pipeline.catch_up_with_news();
}

}  // namespace slabio::detail
