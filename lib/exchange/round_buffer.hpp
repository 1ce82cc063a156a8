#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "comm/communicator.hpp"
#include "exchange/exchange_schedule.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// Where a message's values are, if they lie end to end in memory as they do in the message; or else null.
std::byte* in_place(const Message& message);

/// Memory of bounded size for one round's messages, and their requests.
class RoundBuffer {
public:
    /// No message is larger than `capacity`. The memory is reserved now, since a rank that ran out of it in
    /// mid-round would leave its partners waiting.
    RoundBuffer(const Communicator& comm, std::size_t capacity);

    /// Room for a message. If there is none, this first finishes what is under way, and starts afresh.
    std::byte* room_for(const Message& message);

    void send(const Message& message, const std::byte* values);
    /// `arrived`, which must not throw, is called by `finish`.
    void receive(const Message& message, std::byte* values, std::function<void()> arrived = {});

    /// Waits for all messages. Their memory stays as it is until it is next handed out.
    void finish();

private:
    const Communicator& comm_;
    std::size_t capacity_;
    Scratch memory_;
    std::size_t used_ = 0;
    std::vector<MPI_Request> requests_;
    std::vector<std::function<void()>> arrivals_;
};

}  // namespace slabio::detail
