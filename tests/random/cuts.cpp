#include "random/cuts.hpp"

namespace slabio::test {
namespace {

/// Equal bands across one dimension, but for the last.
std::vector<Box> bands_of(Chance& chance, const Shape& shape) {
    const std::size_t d = chance.one_in(2) ? 0 : chance.between(0, shape.size() - 1);
    const std::size_t count = chance.size_up_to(32);
    const std::size_t width = (shape[d] + count - 1) / count;
    std::vector<Box> bands;
    for (Box band = whole(shape); band.start[d] < shape[d]; band.start[d] += width) {
        band.count[d] = std::min(width, shape[d] - band.start[d]);
        bands.push_back(band);
    }
    return bands;
}

}  // namespace

std::vector<Piece> cut_into_boxes(Chance& chance, const Box& frame, std::size_t ranks) {
    const bool is_regular = !frame.count.empty() && chance.one_in(2);
    const std::size_t most = chance.size_up_to(chance.one_in(8) ? 256 : 16);
    const std::size_t busy_ranks = chance.one_in(4) ? chance.between(1, ranks) : ranks;
    std::vector<Piece> pieces;
    for (Box box : is_regular ? bands_of(chance, frame.count) : chance.partition(frame.count, most)) {
        for (std::size_t d = 0; d < box.start.size(); ++d) {
            box.start[d] += frame.start[d];
        }
        const std::size_t turn = is_regular ? pieces.size() % busy_ranks : chance.between(0, busy_ranks - 1);
        pieces.push_back({.rank = ranks - 1 - turn, .box = box});
    }
    return pieces;
}

std::vector<Piece> cut_into_strides(Chance& chance, const Box& frame, std::size_t ranks) {
    const std::size_t dealt = chance.between(0, frame.count.size() - 1);
    Piece piece{.box = frame, .stride = frame.count};
    for (std::size_t d = 0; d < frame.count.size(); ++d) {
        piece.stride[d] =
            chance.one_of<std::size_t>({1, 1, 1, 2, 3, std::max<std::size_t>(frame.count[d] - 1, 1)});
        piece.stride[d] = std::max(piece.stride[d], d == dealt ? ranks : 1);
        piece.box.count[d] = (frame.count[d] - 1) / piece.stride[d] + 1;
    }
    std::vector<Piece> pieces;
    for (; piece.rank < std::min(ranks, frame.count[dealt]); ++piece.rank) {
        piece.box.start[dealt] = frame.start[dealt] + piece.rank;
        piece.box.count[dealt] = (frame.count[dealt] - piece.rank - 1) / piece.stride[dealt] + 1;
        pieces.push_back(piece);
    }
    return pieces;
}

std::vector<Piece> cut_into_maps(Chance& chance, const Run& frame, std::size_t ranks) {
    const std::size_t longest = std::max(chance.size_up_to(frame.length), frame.length / 20'000);
    const auto longest_gap = chance.one_of<std::size_t>({0, 0, longest, frame.length / 50, frame.length / 2});
    const bool has_holes = chance.one_in(3);
    std::vector<std::vector<Run>> maps(ranks);
    for (std::size_t done = 0; done < frame.length; done += chance.between(0, longest_gap)) {
        std::vector<Run>& map = maps[chance.between(0, ranks - 1)];
        map.push_back({frame.start + done, std::min(frame.length - done, chance.between(1, longest))});
        done += map.back().length;
        if (has_holes && chance.one_in(5)) {
            map.push_back({no_cell, chance.between(1, 3)});
        }
    }
    std::vector<Piece> pieces;
    for (std::vector<Run>& map : maps) {
        if (chance.one_in(2)) {
            chance.shuffle(map);
        }
        pieces.push_back({.rank = pieces.size(),
                          .map = std::make_shared<std::vector<Run>>(std::move(map)),
                          .keeps_map = chance.one_in(2)});
    }
    return pieces;
}

}  // namespace slabio::test
