#include "bench/compress/field.hpp"

#include <cmath>
#include <random>
#include <stdexcept>

namespace slabio::bench {

WavyField::WavyField(std::size_t own_planes)
    : shape{own_planes * static_cast<std::size_t>(world_size()), side, side},
      chunks{std::min<std::size_t>(own_planes, 64), 64, 64},
      box{{own_planes * static_cast<std::size_t>(world_rank()), 0, 0}, {own_planes, side, side}} {
    std::mt19937 random(static_cast<unsigned>(world_rank()));
    std::normal_distribution<float> noise(0, 0.01F);
    const auto angle = [](std::size_t cell, float pace) { return static_cast<float>(cell) * pace; };
    values_.reserve(steps * box.cells());
    for (std::size_t row = 0; row < steps * own_planes * side; ++row) {
        const std::size_t step = row / side / own_planes;
        const float height = 10 * std::cos(angle(row % side, 0.03F));
        const float level = 280 + 5 * std::sin(angle(box.start[0] + row / side % own_planes, 0.05F));
        for (std::size_t column = 0; column < side; ++column) {
            values_.push_back(level + height * std::sin(angle(column + 3 * step, 0.04F)) + noise(random));
        }
    }
}

void WavyField::check(std::span<const float> found, std::size_t bits) const {
    const float error = bits == 0 ? 0 : std::ldexp(0.5F, -static_cast<int>(bits));
    if (!std::ranges::equal(found, values_, [&](float a, float b) { return std::abs(a - b) <= error * b; })) {
        throw std::runtime_error("the field differs");
    }
}

}  // namespace slabio::bench
