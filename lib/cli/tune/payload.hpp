#pragma once

#include <cstddef>
#include <map>

#include <slabio/reader.hpp>

#include "cli/tune/workload.hpp"
#include "support/bytes.hpp"

namespace slabio::cli::tuning {

/// The values of a sample's blocks, the same on every rank. They are overlapping stretches of one list of
/// random numbers, so they take the memory of about one block, and no time while a trial is timed. Those
/// hardly compress, so they can also be a file's own.
class Payload {
public:
    /// `like` has the sample's arrays, and outlives this. Without it the values are random.
    explicit Payload(const Reader* like) : like_(like) {}

    /// Makes what the sample needs beyond earlier ones.
    void prepare(const Workload& sample);

    /// The values of the block with this number among all the sample's. They may be in `room`.
    [[nodiscard]] detail::ByteSpan of(std::size_t block, const Array& array, const Box& box,
                                      detail::Bytes& room) const;

private:
    const Reader* like_;
    std::map<Type, detail::Bytes> lists_;
};

}  // namespace slabio::cli::tuning
