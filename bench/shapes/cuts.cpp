#include "bench/shapes/cuts.hpp"

#include <algorithm>

#include "bench/harness.hpp"
#include "geometry/tiling.hpp"

namespace slabio::bench {
namespace {

std::size_t own_rank() {
    return static_cast<std::size_t>(world_rank());
}

std::size_t rank_count() {
    return static_cast<std::size_t>(world_size());
}

/// This rank's share of a box, split evenly along one dimension.
Box share_of(Box box, std::size_t d) {
    const std::size_t begin = box.count[d] * own_rank() / rank_count();
    box.count[d] = box.count[d] * (own_rank() + 1) / rank_count() - begin;
    box.start[d] += begin;
    return box;
}

/// The blocks of an array, in C order, for which `dealer(block)` is this rank modulo their number.
template <class Dealer>
std::vector<Box> dealt(const Shape& shape, const Shape& block, Dealer dealer) {
    std::vector<Box> own;
    detail::Tiling(shape, block, block.cells())
        .for_each_fragment(whole(shape), [&](std::size_t number, const Box& box, const Box& /*part*/) {
            if (dealer(number, box) % rank_count() == own_rank()) {
                own.push_back(box);
            }
        });
    return own;
}

std::size_t in_turn(std::size_t number, const Box& /*block*/) {
    return number;
}

}  // namespace

std::vector<Cut> everyday_cuts(std::size_t shrink) {
    const auto less = [&](std::size_t length) { return std::max<std::size_t>(length / shrink, 2); };
    std::vector<Cut> cuts;
    const auto add = [&](Cut cut, const auto& parts_of) {
        cut.parts = parts_of(cut.shape);
        cuts.push_back(std::move(cut));
    };
    const auto split_along = [](std::size_t d) {
        return [d](const Shape& shape) { return std::vector{share_of(whole(shape), d)}; };
    };
    add({"block-cyclic",
         "a matrix in blocks of 64 × 64, whose columns are dealt in turn",
         {less(5760), 5760}},
        [](const Shape& shape) {
            return dealt(shape, {64, 64}, [](std::size_t, const Box& box) { return box.start[1] / 64; });
        });
    add({"pencils", "6 steps of 4 fields, split along the last dimension", {less(60), 120, 240}, 4, 6},
        split_along(2));
    add({"stations", "many steps of 50 variables of 60 values", {60}, 50, less(200)}, split_along(0));
    add({"cells", "puts of one value, dealt in turn", {less(120'000)}},
        [](const Shape& shape) { return dealt(shape, {1}, in_turn); });
    add({"slabs", "3 fields of a restart file, split along the first dimension", {less(250), 200, 220}, 3},
        split_along(0));
    add({"rows", "a matrix row by row, dealt in turn", {less(6000), 5000}}, [](const Shape& shape) {
        return dealt(shape, {1, shape[1]}, in_turn);
    });
    add({"surfaces", "8 steps of many small fields, in bands of latitude", {96, 144}, less(300), 8},
        split_along(0));
    add({"mesh-blocks",
         "2 fields in cubes of 32, which a load balancer has dealt unevenly",
         {less(256), 256, 256},
         2},
        [](const Shape& shape) {
            return dealt(shape, {32, 32, 32},
                         [](std::size_t number, const Box&) { return number * 2654435761U / 4096 % 5; });
        });
    add({"levels", "4 steps of 3 fields, level by level, in bands of latitude", {less(40), 192, 360}, 3, 4},
        [](const Shape& shape) {
            std::vector<Box> levels;
            for (std::size_t level = 0; level < shape[0]; ++level) {
                levels.push_back(share_of({{level, 0, 0}, {1, shape[1], shape[2]}}, 1));
            }
            return levels;
        });
    add({"particles", "6 lists, in one stretch of 700,001 after another", {less(5'000'000)}, 6},
        [](const Shape& shape) { return dealt(shape, {700'001}, in_turn); });
    return cuts;
}

}  // namespace slabio::bench
