#pragma once

#include <optional>
#include <vector>

#include "formats/contents.hpp"
#include "geometry/cell_set.hpp"
#include "journal/stored.hpp"

namespace slabio::detail {

/// What a file holds of one variable.
struct Holding {
    CellSet written;
    std::size_t written_cells = 0;  ///< also outside a triangle
    double written_fraction = 0;
    Statistics stats;
    std::optional<std::size_t> recorded{};  ///< its number in the records, if they have it
};

/// The cells of a variable that its file has, by the format's own metadata.
std::vector<Box> cells_present(const VariableDefinition& variable, const Contents& contents);

/// For each variable of the schema. A variable without records counts as written only if the file is
/// complete, or another program's, and only as far as the file has its cells.
std::vector<Holding> holdings_of(const Contents& contents, const Stored& stored);

}  // namespace slabio::detail
