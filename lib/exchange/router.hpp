#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <slabio/settings.hpp>

#include "exchange/buffer.hpp"
#include "exchange/merger.hpp"
#include "exchange/rounds.hpp"
#include "geometry/cells.hpp"

namespace slabio::detail {

/// Turns any pieces into a few large writes. One rank's pieces reach the file in the order of their puts.
class Router {
public:
    Router(const Communicator& comm, std::vector<Layout> layouts, const WriteSettings& settings, Sink& sink);

    /// Writes `box` out of `values`, or buffers it. Never communicates.
    void put(std::size_t variable, const ConstCells& values, const Box& box);
    /// What a put of `box` is expected to take of the buffer.
    [[nodiscard]] std::size_t buffered_bytes(std::size_t variable, const Box& box) const;

    /// Merges and writes what is buffered, without communicating.
    void flush();
    /// Collective. Has the aggregators merge and write what is buffered. A rank whose writes fail stays to
    /// the last round, and throws then.
    void exchange();

    /// Sets this rank's share of `boxes`, which are the same on all ranks, to repeats of `pattern`.
    void fill(std::size_t variable, std::span<const Box> boxes, ByteSpan pattern);

private:
    int rank_;
    std::vector<Layout> layouts_;
    Route route_;
    Sink& sink_;
    FragmentBuffer buffer_;
    Scratch packing_;
    Merger merger_;
    Exchange exchange_;
};

}  // namespace slabio::detail
