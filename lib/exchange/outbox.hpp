#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "journal/value_log.hpp"
#include "support/message.hpp"

namespace slabio::detail {

/// The parcels that a rank has for other ranks' tiles, in batches, until their owners have taken them. It
/// does no I/O.
class Outbox {
public:
    /// What an owner is told first of a batch. Its values follow in a message of their own.
    struct Header {
        bool starts_stream = false;  ///< the sender has forgotten which maps it has sent
        bool wants_save = false;
        std::size_t value_bytes = 0;
        std::size_t variable = 0;  ///< and `tile`: of its first parcel
        std::size_t tile = 0;
        Bytes records{};
    };
    struct Message {
        int rank;
        Header header;
        std::vector<Parcel> parcels;  ///< whose values lie end to end
    };
    struct Log {
        std::function<SharedBundle(std::span<const Parcel>)> write;
        std::function<std::vector<Parcel>(const Bundle&)> read;
    };

    /// `table` outlives it. No more than `most_under_way` bytes, and one batch, are sent and not taken.
    Outbox(const RecordedTable& table, Log log, std::size_t most_under_way)
        : table_(table), log_(std::move(log)), most_under_way_(most_under_way) {}

    /// While this is so, it keeps what was taken until a save has logged that too.
    void keep_copies(bool keeps) { keeps_copies_ = keeps; }
    [[nodiscard]] bool keeps_copies() const { return keeps_copies_; }
    /// Of the values in memory.
    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    void add(int rank, std::size_t tile, Parcel parcel);
    /// Lets all batches go, however short they are. If it `wants_saves`, their owners are to save all that
    /// this rank has sent them.
    void close_batches(bool wants_saves = false);
    /// Batches are numbered as they are opened.
    [[nodiscard]] std::uint64_t batches() const { return batches_; }
    /// Whether the first so many have been taken or refused.
    [[nodiscard]] bool has_delivered(std::uint64_t batches = UINT64_MAX) const {
        return undelivered_.empty() || *undelivered_.begin() >= batches;
    }

    /// Those that can be sent now.
    [[nodiscard]] std::vector<Message> take_messages();
    /// A rank has taken the oldest batch that is under way to it, as its `number`-th from any rank, and has
    /// `saved` so many.
    void note_taken(int rank, std::uint64_t number, std::uint64_t saved);
    /// It has failed instead. Its batches stay here, to be logged.
    void note_refused(int rank);
    /// How many have been, by all ranks.
    [[nodiscard]] std::uint64_t taken() const { return taken_; }
    /// The `number` of the last batch since the last fence.
    [[nodiscard]] std::uint64_t last_taken_by(int rank) const;
    /// For each rank, the `number` of its last batch since the last such call.
    [[nodiscard]] std::map<int, std::uint64_t> take_receipts() { return std::exchange(receipts_, {}); }
    /// Visits, in order, the parcels that a rank has not taken.
    void for_each_undelivered(int rank, const std::function<void(const Parcel&)>& visit) const;

    /// After `close_batches`: logs all that it has.
    void log_all();
    /// Moves some batches from memory to the log. False if it can free nothing.
    bool evict();
    void begin_epoch();
    /// All is delivered, and the owners are about to save it.
    void drop_copies();
    /// They have saved the first so many batches.
    void drop_logs(std::uint64_t batches);

private:
    struct Batch {
        std::uint64_t number;
        Header header;
        std::vector<Parcel> parcels{};  ///< none while it is evicted
        SharedBundle bundle{};
        std::uint64_t taken_as = 0;
    };
    struct Channel {
        std::deque<Batch> waiting;  ///< the first `under_way` are sent, and the last may be `open`
        std::size_t under_way = 0;
        bool is_open = false;
        bool is_refused = false;
        bool has_unsaved = false;  ///< since it last wanted a save
        std::deque<Batch> taken;   ///< with a copy in memory, or in the log
        std::uint64_t last_taken = 0;
        std::optional<EntryWriter> stream;
    };

    Batch& open(int rank, Channel& channel);
    void close(int rank, Channel& channel);
    void log(Batch& batch) const;
    void release(Batch& batch);

    const RecordedTable& table_;
    Log log_;
    std::size_t most_under_way_;
    bool keeps_copies_ = false;
    std::map<int, Channel> channels_;
    std::map<int, std::uint64_t> receipts_;
    std::set<int> open_;   ///< the ranks with an open batch
    std::set<int> ready_;  ///< those with a closed one that is not sent
    std::set<std::uint64_t> undelivered_;
    std::uint64_t batches_ = 0;
    std::uint64_t taken_ = 0;
    std::size_t bytes_ = 0;
    std::size_t bytes_under_way_ = 0;
};

template <>
inline constexpr auto members_of<Outbox::Header> =
    std::tuple(&Outbox::Header::starts_stream, &Outbox::Header::wants_save, &Outbox::Header::value_bytes,
               &Outbox::Header::variable, &Outbox::Header::tile, &Outbox::Header::records);

}  // namespace slabio::detail
