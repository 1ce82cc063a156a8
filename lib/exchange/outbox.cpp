#include "exchange/outbox.hpp"

#include <algorithm>

namespace slabio::detail {
namespace {

/// A batch of this size is worth a message, and still in the cache when it is sent.
constexpr std::size_t batch_bytes = 192 * kibibyte;
constexpr std::size_t most_parcels = 256;
/// Bounds what MPI keeps for a rank that is not listening.
constexpr std::size_t most_batches_under_way = 64;

}  // namespace

Outbox::Batch& Outbox::open(int rank, Channel& channel) {
    if (!channel.is_open) {
        channel.is_open = true;
        open_.insert(rank);
        if (!channel.is_refused) {
            undelivered_.insert(batches_);
        }
        channel.waiting.push_back({batches_++, {}});
    }
    return channel.waiting.back();
}

void Outbox::close(int rank, Channel& channel) {
    if (std::exchange(channel.is_open, false)) {
        open_.erase(rank);
        ready_.insert(rank);
    }
}

void Outbox::add(int rank, std::size_t tile, Parcel parcel) {
    Channel& channel = channels_[rank];
    if (channel.is_open) {
        if (const Parcel& last = channel.waiting.back().parcels.back();
            last.values.get() + last.bytes != parcel.values.get()) {
            close(rank, channel);
        }
    }
    Batch& batch = open(rank, channel);
    if (batch.parcels.empty()) {
        batch.header.variable = parcel.record.variable;
        batch.header.tile = tile;
    }
    channel.has_unsaved = true;
    bytes_ += parcel.bytes;
    batch.header.value_bytes += parcel.bytes;
    batch.parcels.push_back(std::move(parcel));
    if (batch.header.value_bytes >= batch_bytes || batch.parcels.size() == most_parcels) {
        close(rank, channel);
    }
}

void Outbox::close_batches(bool wants_saves) {
    for (auto each = channels_.begin(); wants_saves && each != channels_.end(); ++each) {
        if (std::exchange(each->second.has_unsaved, false)) {
            open(each->first, each->second).header.wants_save = true;
        }
    }
    while (!open_.empty()) {
        close(*open_.begin(), channels_.at(*open_.begin()));
    }
}

std::vector<Outbox::Message> Outbox::take_messages() {
    std::vector<Message> messages;
    std::erase_if(ready_, [&](int rank) {
        Channel& channel = channels_.at(rank);
        const auto has_more = [&] {
            return !channel.is_refused &&
                   channel.under_way + (channel.is_open ? 1 : 0) < channel.waiting.size();
        };
        for (;
             has_more() && channel.under_way < most_batches_under_way && bytes_under_way_ <= most_under_way_;
             ++channel.under_way) {
            Batch& batch = channel.waiting[channel.under_way];
            Message& message = messages.emplace_back(Message{rank, batch.header, batch.parcels});
            if (batch.parcels.empty() && batch.bundle) {
                message.parcels = log_.read(*batch.bundle);
            }
            message.header.starts_stream =
                !channel.stream || channel.stream->runs_sent() > most_runs_a_stream / channels_.size();
            EntryWriter& stream =
                message.header.starts_stream ? channel.stream.emplace(table_) : *channel.stream;
            std::ranges::for_each(message.parcels, [&](const Parcel& parcel) { stream.add(parcel.record); });
            message.header.records = stream.take();
            bytes_under_way_ += batch.header.value_bytes;
        }
        return !has_more();
    });
    return messages;
}

void Outbox::release(Batch& batch) {
    bytes_ -= std::exchange(batch.parcels, {}).empty() ? 0 : batch.header.value_bytes;
}

void Outbox::note_taken(int rank, std::uint64_t number, std::uint64_t saved) {
    Channel& channel = channels_.at(rank);
    Batch batch = std::move(channel.waiting.front());
    channel.waiting.pop_front();
    --channel.under_way;
    ++taken_;
    bytes_under_way_ -= batch.header.value_bytes;
    undelivered_.erase(batch.number);
    batch.taken_as = channel.last_taken = receipts_[rank] = number;
    if (!keeps_copies_ || batch.bundle) {
        release(batch);
    }
    if (batch.bundle || !batch.parcels.empty()) {
        channel.taken.push_back(std::move(batch));
    }
    for (; !channel.taken.empty() && channel.taken.front().taken_as <= saved; channel.taken.pop_front()) {
        release(channel.taken.front());
    }
}

void Outbox::note_refused(int rank) {
    Channel& channel = channels_.at(rank);
    channel.is_refused = true;
    for (std::size_t i = 0; i < channel.waiting.size(); ++i) {
        bytes_under_way_ -= i < channel.under_way ? channel.waiting[i].header.value_bytes : 0;
        undelivered_.erase(channel.waiting[i].number);
    }
    channel.under_way = 0;
}

std::uint64_t Outbox::last_taken_by(int rank) const {
    const auto channel = channels_.find(rank);
    return channel != channels_.end() ? channel->second.last_taken : 0;
}

void Outbox::for_each_undelivered(int rank, const std::function<void(const Parcel&)>& visit) const {
    if (const auto channel = channels_.find(rank); channel != channels_.end()) {
        for (const Batch& batch : channel->second.waiting) {
            std::ranges::for_each(
                batch.parcels.empty() && batch.bundle ? log_.read(*batch.bundle) : batch.parcels, visit);
        }
    }
}

void Outbox::log(Batch& batch) const {
    if (!batch.bundle && !batch.parcels.empty()) {
        batch.bundle = log_.write(batch.parcels);
    }
}

void Outbox::log_all() {
    for (auto& [rank, channel] : channels_) {
        std::ranges::for_each(channel.waiting, [&](Batch& batch) { log(batch); });
        for (Batch& batch : channel.taken) {
            log(batch);
            release(batch);
        }
    }
}

// The latest go first, since they will be sent last.
bool Outbox::evict() {
    close_batches();
    const std::size_t before = bytes_;
    const auto move_out = [&](Batch& batch) {
        if (bytes_ > before / 2) {
            log(batch);
            release(batch);
        }
    };
    for (auto& [rank, channel] : channels_) {
        std::ranges::for_each(channel.taken, move_out);
        std::for_each(channel.waiting.rbegin(),
                      channel.waiting.rend() - static_cast<std::ptrdiff_t>(channel.under_way), move_out);
    }
    return bytes_ < before;
}

void Outbox::begin_epoch() {
    for (auto& [rank, channel] : channels_) {
        channel.last_taken = 0;
    }
}

void Outbox::drop_copies() {
    for (auto& [rank, channel] : channels_) {
        std::ranges::for_each(channel.taken, [&](Batch& batch) { release(batch); });
        channel.has_unsaved = false;
    }
}

void Outbox::drop_logs(std::uint64_t batches) {
    for (auto& [rank, channel] : channels_) {
        for (; !channel.taken.empty() && channel.taken.front().number < batches; channel.taken.pop_front()) {
            release(channel.taken.front());
        }
    }
}

}  // namespace slabio::detail
