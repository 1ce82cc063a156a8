#include "geometry/mask.hpp"

#include <bit>

namespace slabio::detail {
namespace {

constexpr std::size_t word_bits = 64;
constexpr std::uint64_t all_bits = ~std::uint64_t{0};

}  // namespace

Mask::Mask(const Box& frame) : frame_(frame), cells_(frame.cells()), words_(divide_up(cells_, word_bits)) {}

/// Calls `change(word, bits, their number)` for the region's bits.
template <class Change>
void Mask::apply(const Region& region, Change change) {
    std::uint64_t* words = words_.data();
    for_each_run_in(region, frame_, [&](Run run) {
        while (run.length > 0) {
            const std::size_t bit = run.start % word_bits;
            const std::size_t length = std::min(run.length, word_bits - bit);
            change(words[run.start / word_bits], all_bits >> (word_bits - length) % word_bits << bit, length);
            run = {run.start + length, run.length - length};
        }
    });
}

std::size_t Mask::add(const Region& region) {
    std::size_t added = 0;
    apply(region, [&](std::uint64_t& word, std::uint64_t bits, std::size_t length) {
        added += (word & bits) == 0 ? length : static_cast<std::size_t>(std::popcount(bits & ~word));
        word |= bits;
    });
    count_ += added;
    return added;
}

void Mask::add_cell(std::size_t offset) {
    std::uint64_t& word = words_[offset / word_bits];
    const std::uint64_t bit = std::uint64_t{1} << offset % word_bits;
    count_ += (word & bit) == 0 ? 1 : 0;
    word |= bit;
}

void Mask::remove(const Region& region) {
    apply(region, [&](std::uint64_t& word, std::uint64_t bits, std::size_t length) {
        count_ -= (word & bits) == bits ? length : static_cast<std::size_t>(std::popcount(word & bits));
        word &= ~bits;
    });
}

std::size_t Mask::next(std::size_t from, bool value) const {
    for (; from < cells_; from += word_bits - from % word_bits) {
        const std::uint64_t word = words_[from / word_bits];
        if (const std::uint64_t rest = (value ? word : ~word) >> from % word_bits; rest != 0) {
            return std::min(cells_, from + static_cast<std::size_t>(std::countr_zero(rest)));
        }
    }
    return cells_;
}

}  // namespace slabio::detail
