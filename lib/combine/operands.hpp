#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <slabio/view.hpp>

#include "pieces/device_memory.hpp"
#include "pieces/memory.hpp"

namespace slabio::detail {

// The views of reductions and windows. What throws names the view as `title`.

/// Values that are read, on the host or on a GPU.
struct Input {
    Memory memory;
    std::optional<OnDevice> device{};

    static Input of(const AnyView& view, std::string_view title);

    [[nodiscard]] Input part(std::size_t from, std::size_t size) const {
        return {slice(memory, from, size), device};
    }
    /// Copies them, end to end.
    void pack(std::byte* to, Gpus& gpus) const;
};

/// Throws unless slabio can write to the view.
const Memory& output_of(const AnyView& view, std::string_view title);

}  // namespace slabio::detail
