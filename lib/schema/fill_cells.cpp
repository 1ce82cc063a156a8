#include "schema/fill_cells.hpp"

#include <algorithm>

#include "geometry/region.hpp"
#include "schema/fill_value.hpp"

namespace slabio::detail {

std::optional<Bytes> unwritten_mark_of(const VariableDefinition& variable, ByteSpan own_fill) {
    const bool is_declared = variable.fill_value() != nullptr;
    if (variable.type == Type::character || (size_of(variable.type) == 1 && !is_declared)) {
        return std::nullopt;
    }
    return is_declared || own_fill.empty() ? fill_or_default(variable).bytes()
                                           : Bytes(own_fill.begin(), own_fill.end());
}

std::vector<Box> cells_without(ByteSpan mark, const Box& box, ByteSpan values) {
    const std::size_t cells = box.cells();
    const std::size_t cell_bytes = values.size() / cells;
    std::vector<Run> runs;
    for (std::size_t cell = 0; cell < cells; ++cell) {
        const ByteSpan own = values.subspan(cell * cell_bytes, cell_bytes);
        if (!std::ranges::equal(own.first(mark.size()), mark) &&
            !std::ranges::equal(own.last(mark.size()), mark)) {
            append(runs, {cell, 1});
        }
    }
    std::vector<Box> boxes;
    for (const Run& run : runs) {
        for_each_box_of(box, run, [&](const Box& part) { boxes.push_back(part); });
    }
    return boxes;
}

}  // namespace slabio::detail
