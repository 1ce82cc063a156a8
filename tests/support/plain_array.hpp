#pragma once

// Plain loops to compare the library with. None of them uses its geometry.

#include <complex>
#include <cstddef>
#include <ostream>
#include <random>
#include <vector>

#include <slabio/shape.hpp>

namespace slabio {

inline std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
    return stream << to_string(shape);
}

inline std::ostream& operator<<(std::ostream& stream, const Box& box) {
    return stream << to_string(box);
}

namespace test {

/// The flat index in an array of `shape` of each cell of `box`, in C order.
inline std::vector<std::size_t> flat_cells(const Shape& shape, const Box& box) {
    std::vector<std::size_t> cells{0};
    for (std::size_t d = 0; d < shape.size(); ++d) {
        std::vector<std::size_t> longer;
        for (const std::size_t outer : cells) {
            for (std::size_t i = 0; i < box.count[d]; ++i) {
                longer.push_back(outer * shape[d] + box.start[d] + i);
            }
        }
        cells = std::move(longer);
    }
    return cells;
}

/// What the tests store at a flat index. It is never 0, and differs with `salt`.
template <class T>
T value_at(std::size_t flat, std::size_t salt = 0) {
    const std::size_t number = 1 + (flat + 37 * salt) % (sizeof(T) < 4 ? 127 : 1'000'003);
    if constexpr (std::is_arithmetic_v<T>) {
        return static_cast<T>(number);
    } else {
        return {static_cast<typename T::value_type>(number),
                -static_cast<typename T::value_type>(number) / 2};
    }
}

template <class T>
std::vector<T> values_of(const Shape& shape, const Box& box, std::size_t salt = 0) {
    std::vector<T> values;
    for (const std::size_t flat : flat_cells(shape, box)) {
        values.push_back(value_at<T>(flat, salt));
    }
    return values;
}

/// Stores a box's values in the whole array's.
template <class T>
void paste(std::vector<T>& array, const Shape& shape, const Box& box, const std::vector<T>& values) {
    std::size_t next = 0;
    for (const std::size_t flat : flat_cells(shape, box)) {
        array[flat] = values[next++];
    }
}

/// A seeded source of test cases; the same on every rank.
class Dice {
public:
    explicit Dice(std::size_t seed) : engine_(seed) {}

    std::size_t between(std::size_t least, std::size_t most) {
        return least + engine_() % (most - least + 1);
    }

    Box box_in(const Shape& shape) {
        Box box{shape, shape};
        for (std::size_t d = 0; d < shape.size(); ++d) {
            box.start[d] = between(0, shape[d] - 1);
            box.count[d] = between(1, shape[d] - box.start[d]);
        }
        return box;
    }

    /// Up to `most` boxes that cover the array once, in random order.
    std::vector<Box> partition(const Shape& shape, std::size_t most) {
        std::vector<Box> boxes{whole(shape)};
        for (std::size_t cut = 1; cut < most && !shape.empty(); ++cut) {
            Box& box = boxes[between(0, boxes.size() - 1)];
            const std::size_t d = between(0, shape.size() - 1);
            if (box.count[d] > 1) {
                Box rest = box;
                box.count[d] = between(1, box.count[d] - 1);
                rest.start[d] += box.count[d];
                rest.count[d] -= box.count[d];
                boxes.push_back(rest);
                std::swap(boxes.back(), boxes[between(0, boxes.size() - 1)]);
            }
        }
        return boxes;
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace test
}  // namespace slabio
