// A rank's own saves, and what the clock asks of it.

#include "writer/data_path.hpp"

#include <algorithm>

namespace slabio::detail {
namespace {

/// So many records take a few MiB.
constexpr std::size_t most_unsaved_records = 32768;

}  // namespace

void DataPath::save(bool is_delivered) {
    send_all();
    const bool is_logged = cache.prepare_to_save();
    is_delivered ? outbox.drop_copies() : outbox.log_all();
    timer.note_save(Clock::now());
    saved_checkpoint = checkpoint;
    space.next_commit().saved_batches = batches_in_saves_ = mail.taken();
    if (seat.is_committer() || pipeline.has_unsaved_log()) {
        if (cache.empty()) {
            space.next_commit().announcement.emplace(announced_fence_ = fence_,
                                                     announced_batches_ = mail.taken());
        }
        const CommitPipeline::Ticket commit =
            pipeline.commit(checkpoint, std::exchange(space.next_commit(), {}), is_logged);
        saves_.push_back({commit, mail.taken(), space.take_written()});
    }
}

/// Rank 0 hears of the chunks that are durable, so that other programs can see them before the next
/// collective call.
void DataPath::follow_saves() {
    for (; !saves_.empty() && pipeline.has_committed(saves_.front().commit); saves_.pop_front()) {
        mail.note_saved(saves_.front().batches);
        if (!saves_.front().chunks.empty()) {
            Encoder question;
            question.number(static_cast<std::uint64_t>(Question::durable_chunks));
            pack_into(question, saves_.front().chunks);
            ask_root(question, {});
        }
    }
}

std::vector<ChunkRun> DataPath::take_unreported() {
    std::vector<ChunkRun> chunks = space.take_written();
    for (Save& each : saves_) {
        std::ranges::move(std::exchange(each.chunks, {}), std::back_inserter(chunks));
    }
    follow_saves();  // A loop of small steps may never `advance`.
    return chunks;
}

void DataPath::start_syncs(std::size_t count) {
    unposted_.clear();
    syncs.start(comm_, count);
}

void DataPath::do_what_is_due(Clock::time_point now) {
    const bool can_sync = pipeline.may_call_mpi() || !pipeline.has_mpi_transport();
    if (can_sync && now >= timer.due()) {
        save();
    } else if (can_sync && pipeline.written_records() > most_unsaved_records &&
               pipeline.has_committed(pipeline.commits_queued())) {
        pipeline.commit_values(false);
    }
    if (is_asked_ || (takes_requests() && now >= next_look_)) {
        answer_requests();
    }
}

void DataPath::tend() {
    const bool may_call_mpi = pipeline.may_call_mpi();
    pipeline.allow_mpi(false);
    coordinator_.attempt([&] { do_what_is_due(Clock::now()); });
    if (coordinator_.failure() && !std::exchange(has_given_up_, true)) {
        pipeline.give_up(*coordinator_.failure());
    }
    pipeline.allow_mpi(may_call_mpi);
}

DataPath::Clock::time_point DataPath::next_due(bool is_for_keeper) const {
    if (coordinator_.failure()) {
        return has_given_up_ ? Clock::time_point::max() : Clock::time_point();
    }
    return std::min(is_for_keeper && pipeline.has_mpi_transport() ? Clock::time_point::max() : timer.due(),
                    takes_requests() ? next_look_ : Clock::time_point::max());
}

}  // namespace slabio::detail
