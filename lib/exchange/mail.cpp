#include "exchange/mail.hpp"

#include <set>

#include "comm/mpi_call.hpp"
#include "support/arena.hpp"

namespace slabio::detail {

void Mail::send(int rank, Kind kind, ByteSpan body, std::vector<Parcel> parcels, std::size_t value_bytes) {
    Sending& sending = sending_.emplace_back(
        Sending{{MPI_REQUEST_NULL, MPI_REQUEST_NULL}, {static_cast<std::byte>(kind)}, std::move(parcels)});
    sending.letter.insert(sending.letter.end(), body.begin(), body.end());
    check_mpi(MPI_Isend(sending.letter.data(), static_cast<int>(sending.letter.size()), MPI_BYTE, rank,
                        letter_tag, comm_.handle(), sending.requests.data()));
    if (value_bytes > 0) {
        check_mpi(MPI_Isend(sending.parcels[0].values.get(), static_cast<int>(value_bytes), MPI_BYTE, rank,
                            values_tag, comm_.handle(), &sending.requests[1]));
        profile_.counts.sends.add(value_bytes);
    }
    awaited_ += kind == Kind::batch || kind == Kind::question ? 1 : 0;
}

void Mail::ask(int rank, ByteSpan question, std::function<void(ByteSpan)> take_answer) {
    Encoder letter;
    letter.number(questions_asked_);
    letter.raw(question);
    questions_[questions_asked_++] = std::move(take_answer);
    send(rank, Kind::question, letter.bytes());
}

/// After the `fields` comes this rank's failure, or else what `work` gives.
void Mail::reply(int rank, Kind kind, Encoder fields, const std::function<void(Encoder&)>& work) {
    Encoder result;
    const std::optional<Error> failure = is_closing_ ? Error(ErrorCode::usage, "the writer has ended")
                                                     : recipient_.attempt([&] { work(result); });
    fields.number(failure ? 1 + static_cast<std::uint64_t>(failure->code()) : 0);
    fields.raw(failure ? bytes_of(failure->what()) : result.bytes());
    send(rank, kind, fields.bytes());
}

void Mail::read(Letter& letter) {
    const auto kind = static_cast<Kind>(letter.bytes[0]);
    Decoder decoder(ByteSpan(letter.bytes).subspan(1));
    if (kind == Kind::batch) {
        letter.header = unpack<Outbox::Header>(decoder.rest());
        letter.bytes = {};
        senders_[letter.rank].batches.push_back(std::move(letter));
        return;
    }
    const std::uint64_t question = kind == Kind::taken ? 0 : decoder.number();
    if (kind == Kind::question) {
        Encoder fields;
        fields.number(question);
        reply(letter.rank, Kind::answer, std::move(fields),
              [&](Encoder& result) { result.raw(recipient_.answer(decoder.rest())); });
        return;
    }
    --awaited_;
    const std::uint64_t failure = decoder.number();
    if (failure > 0 && !others_failure_) {
        others_failure_.emplace(static_cast<ErrorCode>(failure - 1), text_of(decoder.rest()));
    }
    if (kind == Kind::answer) {
        if (const auto take_answer = std::move(questions_.extract(question).mapped());
            take_answer && failure == 0 && !is_closing_) {
            recipient_.attempt([&] { take_answer(decoder.rest()); });
        }
    } else if (failure > 0) {
        outbox_.note_refused(letter.rank);
    } else {
        const std::uint64_t number = decoder.number();
        outbox_.note_taken(letter.rank, number, decoder.number());
    }
}

/// One rank's letters are read in their order.
bool Mail::receive_letters() {
    for (;;) {
        int has_come = 0;
        MPI_Message message = MPI_MESSAGE_NULL;
        MPI_Status status;
        check_mpi(MPI_Improbe(MPI_ANY_SOURCE, letter_tag, comm_.handle(), &has_come, &message, &status));
        if (has_come == 0) {
            break;
        }
        int size = 0;
        check_mpi(MPI_Get_count(&status, MPI_BYTE, &size));
        Letter& letter =
            arriving_.emplace_back(Letter{status.MPI_SOURCE, Bytes(static_cast<std::size_t>(size))});
        check_mpi(MPI_Imrecv(letter.bytes.data(), size, MPI_BYTE, &message, &letter.request));
    }
    std::set<int> delayed;
    return arriving_.remove_if([&](Letter& letter) {
        if (delayed.contains(letter.rank) || !is_done({&letter.request, 1})) {
            delayed.insert(letter.rank);
            return false;
        }
        read(letter);
        return true;
    }) > 0;
}

bool Mail::take_batches(int rank, Sender& sender) {
    bool has_taken = false;
    for (bool goes_on = true; goes_on;) {
        goes_on = false;
        if (sender.receiving < sender.batches.size()) {
            Letter& letter = sender.batches[sender.receiving];
            const std::size_t bytes = letter.header.value().value_bytes;
            if (bytes > 0 && (is_closing_ || recipient_.attempt([&] {
                    letter.values = recipient_.room_for(*letter.header);
                }))) {
                letter.values = own_block(bytes);  // They are refused, but must be received.
            }
            if (letter.values) {
                check_mpi(MPI_Irecv(letter.values.get(), static_cast<int>(bytes), MPI_BYTE, rank, values_tag,
                                    comm_.handle(), &letter.request));
            }
            goes_on = bytes == 0 || letter.values;
            is_starved_ = is_starved_ || !goes_on;
            sender.receiving += goes_on ? 1 : 0;
        }
        if (sender.receiving > 0 && is_done({&sender.batches.front().request, 1})) {
            const Letter letter = std::move(sender.batches.front());
            sender.batches.pop_front();
            --sender.receiving;
            reply(rank, Kind::taken, {}, [&](Encoder& result) {
                const Outbox::Header& header = letter.header.value();
                std::optional<EntryReader>& stream = streams_[rank];
                recipient_.take(unpack_parcels(header.starts_stream ? stream.emplace(table_) : stream.value(),
                                               header.records, letter.values, header.value_bytes, table_),
                                header);
                profile_.counts.receives.add(header.value_bytes);
                result.number(++taken_);
                result.number(saved_);
            });
            goes_on = has_taken = true;
        }
    }
    return has_taken;
}

bool Mail::advance() {
    const auto exchanging = profile_.phase(Activity::exchange);
    bool has_news = receive_letters();
    is_starved_ = false;
    for (auto sender = senders_.begin(); !is_paused_ && sender != senders_.end();) {
        has_news = take_batches(sender->first, sender->second) || has_news;
        sender = sender->second.batches.empty() ? senders_.erase(sender) : std::next(sender);
    }
    if (!is_closing_) {
        recipient_.attempt([&] {
            for (Outbox::Message& message : outbox_.take_messages()) {
                send(message.rank, Kind::batch, pack(message.header), std::move(message.parcels),
                     message.header.value_bytes);
            }
        });
    }
    // Those behind one that is stuck are tested only when a reply may have come for them.
    while (!sending_.empty() && is_done(sending_.front().requests)) {
        sending_.pop_front();
    }
    if (has_news) {
        sending_.remove_if([](Sending& each) { return is_done(each.requests); });
    }
    return has_news;
}

void Mail::close(bool is_left) {
    is_closing_ = true;
    is_paused_ = false;
    if (is_left) {
        poll_until([&] { return advance(), awaited_ == 0; });
        MPI_Request barrier = MPI_REQUEST_NULL;
        check_mpi(MPI_Ibarrier(comm_.handle(), &barrier));
        poll_until([&] { return advance(), is_done({&barrier, 1}); });
    }
    for (; !sending_.empty(); sending_.pop_front()) {
        wait_busily(sending_.front().requests);
    }
}

}  // namespace slabio::detail
