#pragma once

#include "random/chance.hpp"
#include "random/program.hpp"

// Ways to cut a frame of an array into disjoint pieces, and to deal them to the ranks.

namespace slabio::test {

std::vector<Piece> cut_into_boxes(Chance& chance, const Box& frame, std::size_t ranks);
std::vector<Piece> cut_into_strides(Chance& chance, const Box& frame, std::size_t ranks);
/// Of the flat indices in `frame`.
std::vector<Piece> cut_into_maps(Chance& chance, const Run& frame, std::size_t ranks);

}  // namespace slabio::test
