#pragma once

#include <map>
#include <span>
#include <vector>

#include "exchange/fragment.hpp"
#include "exchange/spread.hpp"
#include "geometry/cells.hpp"
#include "storage/compressed_chunks.hpp"
#include "storage/tile_file.hpp"
#include "storage/write_order.hpp"

namespace slabio::detail {

/// Joins the fragments of a tile in the memory that they are written from, so that they make few writes.
class Merger {
public:
    struct Role {
        /// It is the tile's aggregator in an exchange, and so writes as the tile's route says.
        bool is_aggregator = false;
        /// Otherwise it writes only cells that it was given, since another rank may be writing the rest.
        bool may_fill_holes = false;
    };

    Merger(const std::vector<Layout>& layouts, TileFile& tiles, CompressedChunks& chunks, WriteOrder& order,
           Profile& profile)
        : layouts_(layouts), tiles_(tiles), chunks_(chunks), order_(order), profile_(profile) {}

    /// The parcels lie in one tile. Where two overlap, the later one wins.
    void write(std::span<const Parcel> parcels, Role role);

private:
    void write_some(std::span<const Parcel> parcels, Role role);
    [[nodiscard]] StagedBox stage_one(Parcel parcel);
    [[nodiscard]] StagedBox stage_merged(std::span<const Parcel> parcels, const Box& tile,
                                         bool may_fill_holes);
    [[nodiscard]] bool is_blank(const Fragment& fragment, std::size_t first_cell) const;
    void compress(std::span<const Parcel> parcels, const Box& tile);
    void scatter_all(std::span<const Parcel> parcels, const Cells& buffer);
    const std::byte* values_of(const Parcel& parcel);

    const std::vector<Layout>& layouts_;
    TileFile& tiles_;
    CompressedChunks& chunks_;
    WriteOrder& order_;
    Profile& profile_;
    std::vector<Region> regions_;  ///< of the parcels at hand
    /// By variable and tile: the cell behind the last that this rank has written.
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> written_ends_;
    Spreads spreads_;
    Scratch packing_;
};

}  // namespace slabio::detail
