#pragma once

#include <array>
#include <vector>

#include "casts.hpp"

namespace slabio::python {

/// A key that NumPy would refuse with an IndexError, or that slabio cannot take.
struct BadIndex : Error {
    explicit BadIndex(const std::string& message) : Error(ErrorCode::invalid_argument, message) {}
};

/// What a key of integers, slices, `...` and None selects.
struct Indexed {
    StridedBox cells;                                ///< in ascending order
    std::array<bool, max_dimensions> is_reversed{};  ///< by a negative step
    std::vector<std::size_t> result_shape{};         ///< as NumPy would give it

    [[nodiscard]] bool is_box() const;
    [[nodiscard]] Box box() const { return {cells.start, cells.count}; }
    [[nodiscard]] Selection selection() const { return is_box() ? Selection(box()) : Selection(cells); }
};

Indexed index_into(const std::string& variable, const Shape& shape, nb::handle key);
/// The same for a key that may have no steps but 1.
Box box_in(const std::string& variable, const Shape& shape, nb::handle key);

/// How many dimensions a key has an integer or a slice for.
std::size_t named_dimensions(nb::handle key);

}  // namespace slabio::python
