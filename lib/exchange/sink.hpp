#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include <slabio/shape.hpp>

namespace slabio::detail {

/// Where routed data ends up. Boxes lie in one tile, and their values are in C order.
class Sink {
public:
    struct Write {
        std::size_t variable;
        std::optional<Box> box{};  ///< none: this rank has nothing of the variable
        const std::byte* values = nullptr;
    };

    Sink() = default;
    virtual ~Sink() = default;
    Sink(const Sink&) = delete;
    Sink& operator=(const Sink&) = delete;

    /// Called before any data that was put reaches the file or another rank.
    virtual void before_data_leaves() = 0;
    virtual void write(std::size_t variable, const Box& box, const std::byte* values) = 0;
    /// What a reader would find in the box now.
    virtual void read(std::size_t variable, const Box& box, std::byte* values) = 0;

    /// Collective, with the same variables on all ranks.
    virtual void write_together(std::span<const Write> writes) = 0;
};

}  // namespace slabio::detail
