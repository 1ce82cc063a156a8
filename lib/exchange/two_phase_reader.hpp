#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <span>
#include <vector>

#include "exchange/read_ahead.hpp"
#include "exchange/round_buffer.hpp"
#include "geometry/cells.hpp"
#include "support/status.hpp"

namespace slabio::detail {

/// Two-phase I/O for reading: turns any pieces into a few large reads. A piece's memory may be of a wider
/// type.
class TwoPhaseReader {
public:
    /// Reads a box in C order.
    using Read = std::function<void(std::size_t variable, const Box& box, std::byte* values)>;

    /// Does not communicate.
    TwoPhaseReader(const Communicator& comm, const Nodes& nodes, std::vector<Layout> layouts, Read read,
                   LocatedFile file = {});

    /// Never communicates.
    void get(const Piece& piece);
    /// Collective. Each tile is read by one aggregator, which hands out its parts in rounds of bounded size.
    /// A rank whose reads fail stays to the end, and throws then.
    void get_all(std::span<const Piece> pieces);
    /// Drops what it has kept of earlier reads, since the file has changed.
    void forget() { slabs_.clear(); }

private:
    /// Rows of a tile, as they were read.
    struct Slab {
        std::size_t variable = SIZE_MAX;
        Box box;
        Scratch memory;
    };

    Cells slab_with(std::size_t variable, const Box& box, const Fragment* lone);
    void read_tile(std::span<const Slice> slices, bool is_lone = false);
    void hand_out(const Cells& slab, std::span<const Slice> slices);
    void read_tiles(std::span<const Slice> slices, ReadAhead& ahead);
    void run(std::vector<Slice> slices, Status& status);

    const Communicator& comm_;
    Aggregators aggregators_;
    std::vector<Layout> layouts_;
    Read read_;
    LocatedFile file_;
    NextTiles next_tiles_;
    RoundBuffer out_;
    RoundBuffer in_;
    std::list<Slab> slabs_;  ///< the latest first
    Scratch packing_;
};

}  // namespace slabio::detail
