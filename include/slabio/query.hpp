#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <slabio/shape.hpp>
#include <slabio/statistics.hpp>

namespace slabio {

/// What still holds of one put.
struct BlockStatistics {
    Box box{};
    std::size_t cells = 0;  ///< fewer than the box has for a map, strides or a triangle
    Statistics stats{};
};

/// What of a value is compared.
enum class Part {
    either,     ///< a real number itself; a complex one matches if its real or its imaginary part does
    real,       ///< the real part
    imag,       ///< the imaginary part
    magnitude,  ///< the absolute value
};

/// What `Reader::find` looks for: values with `above` < value < `below`, compared exactly, and NaNs if asked.
/// With neither bound it finds only NaNs. The fill value never matches, nor does any other that is masked.
struct ValueRange {
    std::optional<Number> above{};
    std::optional<Number> below{};
    bool nan = false;
    Part part = Part::either;
    std::optional<std::size_t> step{};  ///< only in this step
    std::optional<Box> box{};           ///< only among these cells
    std::size_t limit = SIZE_MAX;       ///< only this many, the first in C order
};

struct Match {
    Shape cell{};
    Number real{};
    Number imag{};  ///< of a complex variable
};

struct FindResult {
    std::vector<Match> matches{};  ///< in C order
    bool has_more = false;         ///< beyond the limit
    std::size_t blocks = 0;        ///< where it looked
    std::size_t blocks_read = 0;   ///< those of them that could match
    std::size_t cells_read = 0;
};

}  // namespace slabio
