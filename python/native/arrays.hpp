#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "indexing.hpp"

namespace slabio::python {

/// The elements of a Python object, where they are. It keeps them alive.
struct Array {
    Type type{};
    const std::byte* data = nullptr;
    std::vector<std::size_t> shape{};
    std::vector<std::ptrdiff_t> strides{};  ///< in bytes
    bool is_writable = false;
    std::optional<void*> stream{};  ///< if it is in a GPU's memory
    std::shared_ptr<void> owner{};

    /// As the values of those cells, in their order in the file. It must have the shape of the selection,
    /// or be flat, or be one that NumPy would broadcast to it.
    [[nodiscard]] AnyView view_for(const std::string& variable, const Indexed& indexed) const;
    /// In C order.
    [[nodiscard]] AnyView view() const;
};

}  // namespace slabio::python
