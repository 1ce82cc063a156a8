#include "exchange/turns.hpp"

#include <algorithm>

#include "comm/mpi_call.hpp"
#include "support/arithmetic.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t held_bytes_limit = 2 * mebibyte;

}  // namespace

Turns::Turns(const Communicator& comm, std::size_t variables, Sink& sink, Profile& profile)
    : comm_(comm), variables_(variables), sink_(sink), profile_(profile) {}

void Turns::write(std::size_t variable, const Box& box, ByteSpan values, FirstFailure& failure) {
    settle(variable, failure);
    failure.rethrow();
    if (used_ + values.size() >= held_bytes_limit) {
        held_.push_back({variable, box, values.data()});
        take_turn(failure);
        return;
    }
    const auto copying = profile_.copying(values.size());
    std::byte* copy = memory_.get(held_bytes_limit) + used_;
    std::ranges::copy(values, copy);
    used_ += values.size();
    held_.push_back({variable, box, copy});
}

void Turns::settle(std::size_t variable, FirstFailure& failure) {
    if (std::ranges::count(held_, variable, &Sink::Write::variable) > 0) {
        take_turn(failure);
    }
}

void Turns::finish(FirstFailure& failure) {
    while (take_turn(failure)) {
    }
}

bool Turns::take_turn(FirstFailure& failure) {
    std::vector<Sink::Write> writes = std::exchange(held_, {});
    used_ = 0;
    std::vector<unsigned char> own(variables_);
    for (const Sink::Write& write : writes) {
        own[write.variable] = 1;
    }
    std::vector<unsigned char> wanted(variables_);
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(own.data(), wanted.data(), static_cast<int>(variables_), MPI_BYTE, MPI_BOR,
                             comm_.handle(), &request));
    wait(request);
    for (std::size_t variable = 0; variable < variables_; ++variable) {
        if (wanted[variable] > own[variable]) {
            writes.push_back({variable});
        }
    }
    std::ranges::sort(writes, {}, &Sink::Write::variable);
    if (!writes.empty()) {
        failure.keep([&] { sink_.write_together(writes); });
    }
    return !writes.empty();
}

}  // namespace slabio::detail
