#pragma once

#include <functional>
#include <span>
#include <vector>

#include "exchange/fragment.hpp"
#include "exchange/spread.hpp"
#include "geometry/cells.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// How a merger reaches the file.
struct Outlet {
    std::function<void(std::size_t variable, const Box& box, const std::byte* values)> write;
    /// Only while no other rank can be writing the same tiles.
    std::function<void(std::size_t variable, const Box& box, std::byte* values)> read{};
};

/// Joins the fragments of each tile and writes them in as few runs as it can.
/// Unless it may read, it writes only cells that it was given: another rank may be writing the holes.
class Merger {
public:
    /// `packing` is borrowed only while `write` runs.
    Merger(const std::vector<Layout>& layouts, Scratch& packing, Profile& profile)
        : layouts_(layouts), packing_(packing), profile_(profile) {}

    /// The parcels are in the file's order, and have been through their passages. Where two overlap, the
    /// later one wins.
    void write(std::span<const Parcel> parcels, const Outlet& outlet);

private:
    void write_tile(std::span<const Parcel> parcels, const Outlet& outlet);
    void write_boxes(std::span<const Parcel> parcels, const Outlet& outlet);
    void write_scattered(std::span<const Parcel> parcels, const Box& tile, const Outlet& outlet);
    Cells canvas_for(const Box& frame, std::size_t cell_bytes);
    void paint_all(std::span<const Parcel> parcels, const Cells& tile_buffer);
    const std::byte* values_of(const Parcel& parcel);

    const std::vector<Layout>& layouts_;
    Scratch& packing_;
    Profile& profile_;
    std::vector<Region> regions_;  ///< of the tile at hand
    Spreads spreads_;
    Scratch canvas_;
};

}  // namespace slabio::detail
