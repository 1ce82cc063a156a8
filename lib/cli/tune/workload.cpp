#include "cli/tune/workload.hpp"

#include <algorithm>

#include "geometry/boxes.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "writer/blueprint.hpp"

namespace slabio::cli::tuning {
namespace {

constexpr std::size_t most_arrays = 64;
constexpr std::size_t most_steps = 64;
constexpr std::size_t most_blocks_a_rank = 100'000;
constexpr std::size_t most_block_bytes = 64 * detail::mebibyte;
/// Where nobody says how the program writes: as Yambo does, in blocks that match no usual chunk.
constexpr std::size_t usual_block_cells = std::size_t{96} * 96;

double bytes_in(const Array& array) {
    return static_cast<double>(array.shape.cells()) * static_cast<double>(size_of(array.type));
}

Array array_of(const VariableDefinition& variable, const ChunkHints& hints) {
    Array array{variable, {.transitions = hints.transitions, .stepped = variable.has_steps()}};
    if (array.hints.stepped) {
        array.shape[0] = std::max<std::size_t>(array.shape[0], 1);
    }
    const Shape step = array.step_shape();
    if (hints.block.size() == array.shape.size()) {
        array.hints.block = hints.block;
    } else if (hints.block.size() == step.size()) {
        array.hints.block = array.in_one_step(hints.block);
    }
    array.block = array.hints.block.empty() ? array.in_one_step(corner_of(step, usual_block_cells))
                                            : detail::clipped_to(array.shape, array.hints.block);
    return array;
}

Array cut_down(const Array& array, double fraction, std::size_t ranks) {
    const auto part_of = [&](std::size_t all) {
        return fraction < 1 ? static_cast<std::size_t>(fraction * static_cast<double>(all)) : all;
    };
    const std::size_t steps =
        array.hints.stepped ? std::clamp<std::size_t>(part_of(array.shape[0]), 1, most_steps) : 1;
    Array cut = array;
    cut.shape = corner_of(array.step_shape(), part_of(array.shape.cells()) / steps);
    cut.shape = array.hints.stepped ? detail::with_first(steps, cut.shape) : cut.shape;
    // Blocks that the whole array has enough of must not leave ranks idle in the sample.
    const std::size_t writers = std::min(ranks, array.shape.cells() / array.block.cells());
    cut.block = corner_of(detail::clipped_to(cut.shape, array.block),
                          std::min(cut.shape.cells() / writers, most_block_bytes / size_of(array.type)));
    return cut;
}

}  // namespace

Shape Array::step_shape() const {
    return hints.stepped ? detail::without_first(shape) : shape;
}

Shape Array::in_one_step(const Shape& lengths) const {
    return hints.stepped ? detail::with_first(1, lengths) : lengths;
}

double Workload::bytes() const {
    double sum = 0;
    for (const Array& array : arrays) {
        sum += bytes_in(array);
    }
    return sum;
}

Schema Workload::schema() const {
    Schema schema;
    for (const Array& array : arrays) {
        std::vector<Dimension> dimensions;
        for (const std::size_t length : array.shape) {
            const bool counts_steps = array.hints.stepped && dimensions.empty();
            const std::string name = counts_steps ? "axis_of_steps" : fmt::format("axis_of_{}", length);
            if (schema.find_dimension(name) == nullptr) {
                schema.dimension(name, length);
            }
            dimensions.push_back(counts_steps ? schema.set_steps(name, length)
                                              : *schema.find_dimension(name));
        }
        const ChunkHints& hints = array.hints;
        schema.variable(array.name, array.type, dimensions,
                        {.block = hints.block, .chunks = hints.size, .transitions = hints.transitions});
    }
    return schema;
}

std::vector<Shape> Workload::chunks(const Settings& settings) const {
    return detail::blueprint_of(schema(), format, settings, nullptr, {settings.file.coherent.value_or(true)})
        .chunks;
}

Workload workload_of(const std::vector<VariableDefinition>& variables, const ChunkHints& hints,
                     Format format) {
    std::vector<Array> arrays;
    for (const VariableDefinition& variable : variables) {
        const Shape step = variable.has_steps() ? detail::without_first(variable.shape) : variable.shape;
        if (!step.empty() && step.cells() > 0) {
            arrays.push_back(array_of(variable, hints));
        }
    }
    if (arrays.empty()) {
        detail::fail(ErrorCode::invalid_argument, "it has no array to tune for");
    }
    std::stable_sort(arrays.begin(), arrays.end(),
                     [](auto& a, auto& b) { return bytes_in(a) > bytes_in(b); });
    arrays.resize(std::min(arrays.size(), most_arrays));
    if (!hints.block.empty() &&
        std::ranges::all_of(arrays, [](const Array& array) { return array.hints.block.empty(); })) {
        detail::fail(ErrorCode::invalid_argument, "none of its arrays has {} dimensions, as the block has",
                     hints.block.size());
    }
    return {arrays, format};
}

Workload sample_of(const Workload& workload, std::size_t bytes, std::size_t ranks) {
    double blocks = 0;
    for (const Array& array : workload.arrays) {
        blocks += static_cast<double>(array.shape.cells()) / static_cast<double>(array.block.cells());
    }
    const double fraction = std::min(static_cast<double>(bytes) / workload.bytes(),
                                     static_cast<double>(most_blocks_a_rank * ranks) / blocks);
    Workload sample{{}, workload.format};
    for (const Array& array : workload.arrays) {
        sample.arrays.push_back(cut_down(array, fraction, ranks));
    }
    return sample;
}

Shape corner_of(const Shape& shape, std::size_t cells) {
    const auto with_edge = [&](std::size_t edge) {
        Shape corner;
        for (const std::size_t length : shape) {
            corner.push_back(std::min(length, edge));
        }
        return corner;
    };
    std::size_t edge = 1;
    for (std::size_t step = std::size_t{1} << 62U; step > 0; step /= 2) {
        edge += with_edge(edge + step).cells() <= cells ? step : 0;
    }
    return with_edge(edge);
}

}  // namespace slabio::cli::tuning
