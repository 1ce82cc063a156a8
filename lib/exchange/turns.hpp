#pragma once

#include <cstddef>
#include <vector>

#include "comm/communicator.hpp"
#include "exchange/sink.hpp"
#include "support/first_failure.hpp"
#include "support/profile.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// Brings ranks' boxes to the libraries' collective writes, which all ranks must make equally often and for
/// the same variables. In a turn a rank writes up to one box of each variable.
///
/// Every function may take turns, and so wait for all other ranks to be in one of them.
class Turns {
public:
    Turns(const Communicator& comm, std::size_t variables, Sink& sink, Profile& profile);

    /// Writes a box now or, if it is small, with others later. Throws if this rank has failed.
    void write(std::size_t variable, const Box& box, ByteSpan values, FirstFailure& failure);
    /// Writes the variable's box, if one is still held back.
    void settle(std::size_t variable, FirstFailure& failure);
    /// Writes all that is held back, and serves the other ranks until they have come here too.
    void finish(FirstFailure& failure);

private:
    /// False if no rank had anything.
    bool take_turn(FirstFailure& failure);

    const Communicator& comm_;
    std::size_t variables_;
    Sink& sink_;
    Profile& profile_;
    std::vector<Sink::Write> held_;
    Scratch memory_;
    std::size_t used_ = 0;
};

}  // namespace slabio::detail
