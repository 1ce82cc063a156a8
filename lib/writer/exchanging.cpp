// How a rank takes in messages, and finds room in its buffer, without waiting long for another.

#include "writer/data_path.hpp"

#include <algorithm>
#include <thread>

namespace slabio::detail {
namespace {

using namespace std::chrono_literals;

constexpr auto longest_linger = 200ms;

}  // namespace

/// Beyond the buffer only if nothing in it can be freed.
SharedBytes DataPath::room_for(std::size_t bytes, const std::function<SharedBytes()>& take,
                               bool is_for_others) {
    if (cache.is_crowded()) {
        cache.evict();
    }
    for (std::optional<Clock::time_point> since;;) {
        const bool has_outbox_full = is_for_others && outbox.bytes() > buffer_->capacity() / 4;
        if (SharedBytes room = has_outbox_full ? nullptr : take()) {
            return room;
        }
        if (!make_room(has_outbox_full, since ? *since : since.emplace(Clock::now()))) {
            pipeline.finish_writes();  // Those of the log hold memory too.
            SharedBytes room = buffer_->take(bytes, 0);
            return room ? room : own_block(bytes);
        }
    }
}

/// One step: it waits for the disk, or for the other ranks, or else evicts. False if there is nothing to wait
/// for or to evict.
bool DataPath::make_room(bool is_for_others, Clock::time_point since) {
    if (exchange()) {
        return true;
    }
    coordinator_.throw_if_failed();
    if (!is_for_others && (!pipeline.has_written(pipeline.writes_queued()) || cache.submit())) {
        pipeline.wait_for_progress(200us);
        return true;
    }
    outbox.close_batches();
    if (others_keep_coming(since)) {
        const auto waiting = profile_.phase(Activity::waiting);
        std::this_thread::yield();
        return true;
    }
    return (!is_for_others && cache.evict()) || outbox.evict() || buffer_->release_blocks();
}

bool DataPath::others_keep_coming(Clock::time_point since) {
    const Clock::time_point now = Clock::now();
    if (comm_.size() == 1 || !pipeline.may_call_mpi() || has_waited_in_vain_ ||
        now - since > longest_linger) {
        return false;
    }
    if (now - std::max(since, last_news_) < patience_) {
        return true;
    }
    patience_ /= 2;
    has_waited_in_vain_ = true;
    return false;
}

bool DataPath::linger(const std::function<bool()>& is_over) {
    const auto waiting = profile_.phase(Activity::waiting);
    has_waited_in_vain_ = false;
    for (const auto since = Clock::now(); !is_over(); std::this_thread::yield()) {
        if ((!advance() && !others_keep_coming(since)) || coordinator_.failure()) {
            return false;
        }
    }
    return true;
}

Mail::Recipient DataPath::recipient() {
    return {[this](const Outbox::Header& header) {
                const bool is_begun = cache.holds(header.variable, header.tile);
                SharedBytes room = cache.is_crowded() ? nullptr
                                                      : buffer_->take(header.value_bytes,
                                                                      is_begun ? 0 : buffer_->capacity() / 4);
                return room || !std::exchange(must_take_, false) ? room : own_block(header.value_bytes);
            },
            [this](std::vector<Parcel> parcels, const Outbox::Header& header) {
                const Clock::time_point now = Clock::now();
                for (Parcel& parcel : parcels) {
                    const std::size_t variable = parcel.record.variable;
                    timer.note_unsaved(now, variables_[variable].has_steps);
                    const std::size_t tile = layouts_[variable].tiling.tile_of(parcel.record.box.start);
                    cache.add(std::move(parcel), tile);
                }
                if (header.wants_save) {
                    timer.request(now);
                }
            },
            [this](ByteSpan question) { return answer(question); },
            [this](const std::function<void()>& work) {
                coordinator_.attempt([&] {
                    pipeline.rethrow_failure();
                    work();
                });
                return coordinator_.failure();
            }};
}

Bytes DataPath::answer(ByteSpan question) {
    Decoder decoder(question);
    Encoder result;
    const auto kind = static_cast<Question>(decoder.number());
    is_asked_ = is_asked_ || kind == Question::publish;
    if (kind == Question::save && owes_a_save()) {
        timer.request(Clock::now());
    }
    if (kind == Question::durable_chunks) {
        // The other tiles of a larger chunk may not have their fill value yet.
        space.enter_early(unpack<ChunkRuns>(decoder),
                          [&](std::size_t variable) { return layouts_[variable].tiling.has_whole_chunks(); });
    }
    while (kind == Question::places && !decoder.done()) {
        const ChunkRun place = space.allocate(decoder.number());
        result.number(place.address);
        result.number(place.serial);
    }
    return result.take();
}

void DataPath::ask_root(const Encoder& question, const std::function<void(ByteSpan)>& take_answer) {
    if (!comm_.is_root()) {
        mail.ask(0, question.bytes(), take_answer);
    } else if (const Bytes result = answer(question.bytes()); take_answer) {
        take_answer(result);
    }
}

void DataPath::place_packed_tiles() {
    const auto packed = cache.take_packed();
    if (packed.empty()) {
        return;
    }
    Encoder question;
    question.number(static_cast<std::uint64_t>(Question::places));
    std::ranges::for_each(packed, [&](const auto& each) { question.number(TileCache::bytes_of(*each)); });
    last_news_ = Clock::now();
    ask_root(question, [this, packed](ByteSpan places) {
        for (Decoder decoder(places); const auto& each : packed) {
            const std::size_t address = decoder.number();
            cache.place(each, address, decoder.number());
        }
    });
}

bool DataPath::exchange() {
    bytes_since_exchange_ = 0;
    if (!pipeline.may_call_mpi()) {
        return false;
    }
    const bool has_news = comm_.size() > 1 && mail.advance();
    if (has_news) {
        last_news_ = Clock::now();
        patience_ = std::exchange(has_waited_in_vain_, false)
                        ? patience_
                        : std::min<Clock::duration>(patience_ + patience_ / 8 + 1us, longest_patience);
    }
    const CommitPipeline::Ticket writes = pipeline.writes_queued();
    // Before the buffer is full, so that the disk works meanwhile.
    if (buffer_->used() > buffer_->capacity() / 2 && pipeline.has_written(writes)) {
        coordinator_.attempt([&] { cache.write_long_runs(); });
    }
    if (cache.is_packing()) {
        coordinator_.attempt([&] { place_packed_tiles(); });
    }
    return has_news || pipeline.writes_queued() > writes;
}

bool DataPath::advance() {
    const bool has_news = exchange();
    if (!pipeline.may_call_mpi() || mail.is_paused()) {
        return has_news;
    }
    coordinator_.attempt([&] {
        const Clock::time_point now = Clock::now();
        for (; !unposted_.empty() && outbox.has_delivered(unposted_.front()); unposted_.pop_front()) {
            syncs.post();
        }
        if (syncs.advance() && mail.taken() > batches_in_saves_) {
            timer.request(now);
        }
        // A batch that finds no room waits as a put would.
        starved_since_ =
            has_news || !mail.is_starved() ? Clock::time_point::max() : std::min(starved_since_, now);
        if (mail.is_starved() && pipeline.has_written(pipeline.writes_queued()) && !cache.submit() &&
            now - std::min(now, starved_since_) > longest_patience) {
            must_take_ = !cache.evict() && !outbox.evict() && !buffer_->release_blocks();
            starved_since_ = must_take_ ? starved_since_ : Clock::time_point::max();
        }
        do_what_is_due(now);
        follow_saves();
        if (now - last_early_patch_ > 1s && space.end_early_patch(checkpoint)) {
            last_early_patch_ = now;
            timer.request(now);
        }
    });
    return has_news;
}

}  // namespace slabio::detail
