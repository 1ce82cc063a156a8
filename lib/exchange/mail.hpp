#pragma once

#include <array>
#include <deque>
#include <functional>
#include <list>
#include <map>

#include "comm/communicator.hpp"
#include "exchange/outbox.hpp"
#include "support/profile.hpp"

namespace slabio::detail {

/// The messages between a writer's ranks outside its collective calls. Nothing here waits for another rank.
///
/// Each *letter* gets one reply: a batch when its owner has taken it, and a question with its answer. So once
/// no rank awaits a reply, no message is under way.
class Mail {
public:
    struct Recipient {
        /// Memory for a batch's values; null to leave it for later.
        std::function<SharedBytes(const Outbox::Header&)> room_for;
        std::function<void(std::vector<Parcel>, const Outbox::Header&)> take;
        std::function<Bytes(ByteSpan question)> answer;
        /// Runs one of those, unless this rank has failed. Returns its failure, which all replies then carry.
        std::function<std::optional<Error>(const std::function<void()>&)> attempt;
    };

    /// All references outlive this.
    Mail(const Communicator& comm, Outbox& outbox, const RecordedTable& table, Recipient recipient,
         Profile& profile)
        : comm_(comm), outbox_(outbox), table_(table), recipient_(std::move(recipient)), profile_(profile) {}

    /// Sends and takes what it can. Returns whether anything has come.
    bool advance();
    /// `take_answer` is not called if that rank has failed.
    void ask(int rank, ByteSpan question, std::function<void(ByteSpan)> take_answer = {});
    /// While it is, batches wait: their sender has left a collective call that this rank is still in.
    void pause(bool is_paused) { is_paused_ = is_paused; }
    [[nodiscard]] bool is_paused() const { return is_paused_; }

    [[nodiscard]] bool has_all_replies() const { return awaited_ == 0 && outbox_.has_delivered(); }
    [[nodiscard]] bool has_all_answers() const { return questions_.empty(); }
    /// Whether a batch found no room at the last look.
    [[nodiscard]] bool is_starved() const { return is_starved_; }
    /// How many batches this rank has taken.
    [[nodiscard]] std::uint64_t taken() const { return taken_; }
    /// So many of those are saved.
    void note_saved(std::uint64_t batches) { saved_ = batches; }
    /// The first that a reply has told of.
    [[nodiscard]] const std::optional<Error>& others_failure() const { return others_failure_; }

    /// Collective. Refuses what is still under way, unless all ranks know that nothing `is_left`.
    void close(bool is_left);

private:
    enum class Kind : std::uint8_t { batch, question, taken, answer };
    struct Sending {
        std::array<MPI_Request, 2> requests;
        Bytes letter;
        std::vector<Parcel> parcels;
    };
    struct Letter {
        int rank;
        Bytes bytes;
        MPI_Request request = MPI_REQUEST_NULL;
        // Of a batch:
        std::optional<Outbox::Header> header{};
        SharedBytes values{};
    };
    struct Sender {
        std::deque<Letter> batches;
        std::size_t receiving = 0;  ///< the first so many have their room
    };

    void send(int rank, Kind kind, ByteSpan body, std::vector<Parcel> parcels = {},
              std::size_t value_bytes = 0);
    void reply(int rank, Kind kind, Encoder fields, const std::function<void(Encoder&)>& work);
    bool receive_letters();
    void read(Letter& letter);
    bool take_batches(int rank, Sender& sender);

    const Communicator& comm_;
    Outbox& outbox_;
    const RecordedTable& table_;
    Recipient recipient_;
    Profile& profile_;
    std::list<Sending> sending_;
    std::list<Letter> arriving_;
    std::map<int, Sender> senders_;
    std::map<int, std::optional<EntryReader>> streams_;
    std::map<std::uint64_t, std::function<void(ByteSpan)>> questions_;
    std::uint64_t questions_asked_ = 0;
    std::size_t awaited_ = 0;  ///< replies
    std::uint64_t taken_ = 0;
    std::uint64_t saved_ = 0;
    std::optional<Error> others_failure_;
    bool is_paused_ = false;
    bool is_starved_ = false;
    bool is_closing_ = false;
};

}  // namespace slabio::detail
