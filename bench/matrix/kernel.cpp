#include "bench/matrix/kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

#include "bench/harness.hpp"

namespace slabio::bench {
namespace {

/// Different in every cell, and never zero.
Value value_at(std::size_t row, std::size_t column) {
    return {static_cast<float>(row) + 0.5F, -static_cast<float>(column) - 0.25F};
}

template <class Visit>
void for_each_cell(const Box& box, Visit visit) {
    for (std::size_t row = box.start[0]; row < box.start[0] + box.count[0]; ++row) {
        for (std::size_t column = box.start[1]; column < box.start[1] + box.count[1]; ++column) {
            visit(row, column);
        }
    }
}

}  // namespace

void Kernel::for_each_block(std::size_t size, const std::vector<std::size_t>& pattern,
                            const std::function<void(const Box&)>& visit) {
    std::vector<std::size_t> edges{0};
    while (edges.back() < size) {
        edges.push_back(std::min(size, edges.back() + pattern[(edges.size() - 1) % pattern.size()]));
    }
    for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            visit({{edges[i], edges[j]}, {edges[i + 1] - edges[i], edges[j + 1] - edges[j]}});
        }
    }
}

Kernel::Kernel(std::size_t size, const std::vector<std::size_t>& pattern) : size_(size) {
    const auto rank = static_cast<std::size_t>(world_rank());
    const auto ranks = static_cast<std::size_t>(world_size());
    std::size_t number = 0;
    std::size_t band = 0;
    std::size_t cells = 0;
    for_each_block(size, pattern, [&](const Box& box) {
        if (box.start[1] == 0 && band++ % ranks == rank) {
            bands_.push_back({box.start, {box.count[0], box.start[0] + box.count[0]}});
        }
        if (owner(number++, ranks) == rank) {
            blocks_.push_back({box, {}});
            cells += box.cells();
        }
    });
    values_.reserve(cells);
    for (Block& block : blocks_) {
        for_each_cell(block.box,
                      [&](std::size_t row, std::size_t column) { values_.push_back(value_at(row, column)); });
        block.values = std::span(values_).last(block.box.cells());
    }
}

void Kernel::check(const Box& box, std::span<const Value> values) {
    std::size_t next = 0;
    for_each_cell(box, [&](std::size_t row, std::size_t column) {
        if (values[next++] != value_at(row, column)) {
            throw std::runtime_error(fmt::format("cell [{}, {}] is wrong", row, column));
        }
    });
}

}  // namespace slabio::bench
