#pragma once

#include <span>
#include <vector>

#include "exchange/fragment.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// Joins the fragments of each tile and writes them in as few runs as it can.
/// It writes only cells that it was given: another rank may be writing the holes between them.
class Merger {
public:
    /// `packing` is borrowed only while `write` runs.
    Merger(std::span<const Layout> layouts, Sink& sink, Scratch& packing)
        : layouts_(layouts), sink_(sink), packing_(packing) {}

    /// The parcels are in the file's order. Where two overlap, the later one wins.
    void write(std::span<const Parcel> parcels);

private:
    void write_tile(std::span<const Parcel> parcels);

    std::span<const Layout> layouts_;
    Sink& sink_;
    Scratch& packing_;
    std::vector<Box> boxes_;
    Scratch canvas_;
};

}  // namespace slabio::detail
