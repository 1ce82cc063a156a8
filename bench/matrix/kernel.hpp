#pragma once

#include <complex>
#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include <slabio/shape.hpp>

namespace slabio::bench {

using Value = std::complex<float>;

inline const std::vector<std::size_t> irregular_groups{24, 168, 72, 120, 48, 144};

/// One rank's blocks of a matrix's lower triangle, computed before any timing.
///
/// Rows and columns are cut into groups, and a block is a pair of groups (i, j ≤ i). Numbered k row by row,
/// it belongs to rank (k mod (2P + 1)) mod P of P, so the ranks' counts are uneven.
class Kernel {
public:
    struct Block {
        Box box;
        std::span<const Value> values;
    };

    /// The groups' lengths repeat `pattern`.
    Kernel(std::size_t size, const std::vector<std::size_t>& pattern);

    /// All ranks' blocks, in the order of their numbers.
    static void for_each_block(std::size_t size, const std::vector<std::size_t>& pattern,
                               const std::function<void(const Box&)>& visit);
    static std::size_t owner(std::size_t number, std::size_t ranks) {
        return number % (2 * ranks + 1) % ranks;
    }

    [[nodiscard]] std::size_t size() const { return size_; }
    [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
    /// The blocks' values, end to end.
    [[nodiscard]] std::span<const Value> values() const { return values_; }
    /// This rank's share of the rows of blocks, each as one box, for reading back.
    [[nodiscard]] const std::vector<Box>& bands() const { return bands_; }

    /// Throws unless these are the matrix's values in `box`.
    static void check(const Box& box, std::span<const Value> values);

private:
    std::size_t size_;
    std::vector<Value> values_;
    std::vector<Block> blocks_;
    std::vector<Box> bands_;
};

}  // namespace slabio::bench
