#pragma once

// Fill values take room on the disk that no put has asked for.

#include <string>

#include "writer/opening.hpp"

namespace slabio::detail {

/// For a file that has just been made or resumed. Throws if the disk has no room for what is to be filled
/// first, and gives a warning, or nothing, if it has none for what `close` may have to fill.
std::string check_room_to_fill(const PosixFile& file, const Schema& schema, const Opening& opening,
                               const Settings& settings);

struct FillVerdict {
    bool fits;
    std::string warning;  ///< empty unless it is much, or too much
};

/// At `close`, for so many bytes of unwritten cells.
FillVerdict weigh_filling(const PosixFile& file, std::size_t bytes);

/// That check, whose warning goes to `root`.
void check_room(const Opening& opening, const Schema& in_file, const Settings& settings, RootState& root);

}  // namespace slabio::detail
