#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "exchange/round_buffer.hpp"
#include "exchange/tile_reader.hpp"
#include "support/status.hpp"

namespace slabio::detail {

/// Two-phase I/O for reading: turns any pieces into a few large reads. A piece's memory may be of a wider
/// type.
class TwoPhaseReader {
public:
    /// Does not communicate.
    TwoPhaseReader(const Communicator& comm, const Nodes& nodes, std::vector<Layout> layouts,
                   TileSource source);

    /// Never communicates.
    void get(const Piece& piece);
    /// Collective. A rank reads by itself what it can read as cheaply. Each other tile is read by one
    /// aggregator, which hands out its parts in rounds of bounded size. A rank whose reads fail stays to the
    /// end, and throws then.
    void get_all(std::span<const Piece> pieces);
    /// Drops what it has kept of earlier reads, since the file has changed.
    void forget() { tiles_.forget(); }

private:
    std::vector<Slice> read_own_part_of_load(std::span<const Piece>& pieces);
    void run_round(ExchangeSchedule& schedule, std::size_t round, Status& status);

    const Communicator& comm_;
    Aggregators aggregators_;
    TileReader tiles_;
    RoundBuffer out_;
    RoundBuffer in_;
};

}  // namespace slabio::detail
