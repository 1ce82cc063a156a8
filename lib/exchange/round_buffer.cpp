#include "exchange/round_buffer.hpp"

#include "comm/mpi_call.hpp"

namespace slabio::detail {

std::byte* in_place(const Message& message) {
    std::byte* first = nullptr;
    std::size_t bytes = 0;
    for (const Slice* slice : message.slices) {
        std::byte* values =
            slice->memory.bytes == slice->fragment.bytes ? contiguous(slice->memory) : nullptr;
        first = bytes == 0 ? values : first;
        if (values == nullptr || values != first + bytes) {
            return nullptr;
        }
        bytes += slice->fragment.bytes;
    }
    return first;
}

RoundBuffer::RoundBuffer(const Communicator& comm, std::size_t capacity) : comm_(comm), capacity_(capacity) {
    memory_.get(capacity);
}

std::byte* RoundBuffer::room_for(const Message& message) {
    if (used_ + message.bytes > capacity_) {
        finish();
    }
    used_ += message.bytes;
    return memory_.get(capacity_) + (used_ - message.bytes);
}

void RoundBuffer::send(const Message& message, const std::byte* values) {
    // Synchronous, so that a fast sender cannot pile up later rounds in the receiver's MPI.
    check_mpi(MPI_Issend(values, static_cast<int>(message.bytes), MPI_BYTE, message.rank, data_tag,
                         comm_.handle(), &requests_.emplace_back()));
}

void RoundBuffer::receive(const Message& message, std::byte* values, std::function<void()> arrived) {
    check_mpi(MPI_Irecv(values, static_cast<int>(message.bytes), MPI_BYTE, message.rank, data_tag,
                        comm_.handle(), &requests_.emplace_back()));
    if (arrived) {
        arrivals_.push_back(std::move(arrived));
    }
}

void RoundBuffer::finish() {
    wait_busily(requests_);
    requests_.clear();
    for (const auto& arrived : std::exchange(arrivals_, {})) {
        arrived();
    }
    used_ = 0;
}

}  // namespace slabio::detail
