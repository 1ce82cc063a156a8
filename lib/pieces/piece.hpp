#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/selection.hpp>

#include "geometry/region.hpp"
#include "pieces/device_memory.hpp"
#include "pieces/index_map.hpp"
#include "pieces/memory.hpp"
#include "support/arena.hpp"

namespace slabio::detail {

/// Cells of a variable, and the memory that they come from or go to.
struct Piece {
    std::size_t variable = 0;
    Region region;                             ///< if it has runs but there is no map, it lies in one tile
    Memory memory;                             ///< in the region's C order or, with a map, in the map's
    Type type{};                               ///< in memory
    std::shared_ptr<const MapAnalysis> map{};  ///< keeps its cuts alive
    std::optional<OnDevice> device{};
    SharedBytes loan{};  ///< if its memory is the writer's own buffer: what keeps that from being used again

    [[nodiscard]] std::size_t cell_bytes() const { return size_of(type); }
    /// The values in the region's C order. Not for a map with repeats.
    [[nodiscard]] Memory in_file_order() const;
    /// Of a piece that has no map: the values of its cells in `box`, whose corners are two of them.
    [[nodiscard]] Memory memory_of(const Box& box) const;
    /// Of a piece that is a box: the one for a part of it.
    [[nodiscard]] Piece part(const Box& box) const {
        return {variable, {box}, memory_of(box), type, nullptr, device, loan};
    }
};

/// A variable as it is at a call.
struct Extent {
    const AnyVariable& variable;  ///< with the steps that can be selected
    bool has_steps = false;
    std::optional<std::size_t> step{};  ///< for a selection that names none
    std::string_view more_steps{};      ///< what to tell one who selects a step beyond the last
    bool is_growing = false;            ///< and `append` can add rows to it
};

/// The number of elements that a selection takes. Throws unless it lies in the variable.
std::size_t checked_size(const Extent& extent, const Selection& selection);
/// A box with its step, if it has left that out. Throws unless it lies in the variable.
Box checked_box(const Extent& extent, const Box& box);

enum class Direction { write, read };

/// Throws unless the selection lies in the variable and the view fits it. Nothing if it selects no cell.
std::optional<Piece> checked_piece(std::size_t number, const Extent& extent, const Selection& selection,
                                   const AnyView& values, Direction direction);

/// Lists pieces, and joins boxes that follow one another in C order: many small ones then cost no more than
/// one large one.
class PieceList {
public:
    /// With `stays_apart`, it is not joined to the one before.
    void add(const Piece& piece, bool stays_apart = false);
    /// Null if there is none.
    [[nodiscard]] const Piece* last() const { return pieces_.empty() ? nullptr : &pieces_.back(); }
    [[nodiscard]] std::vector<Piece> finish();

private:
    void close_last();

    std::vector<Piece> pieces_;
    ChainBuilder last_memory_;
};

}  // namespace slabio::detail
