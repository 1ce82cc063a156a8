#include "cli/copy_batch.hpp"

#include <algorithm>

#include "geometry/region.hpp"
#include "geometry/sweep.hpp"
#include "schema/fill_value.hpp"
#include "support/checksum.hpp"

namespace slabio::cli {
namespace {

/// More boxes than this are copied as a map, which takes one record and comes again in other variables.
constexpr std::size_t boxes_limit = 64;

}  // namespace

void CopyBatch::add(const AnyVariable& variable, const Selection& selection, std::size_t cells) {
    const AnyView values(variable.type, memory_.emplace_back().get(cells * size_of(variable.type)), cells,
                         true);
    reader_.get(variable, selection, values);
    batch_.add(variable, selection, values);
}

const IndexMap& CopyBatch::map_of(const Box& frame, const std::vector<Box>& boxes) {
    std::vector<Run> runs;
    for (const Box& box : boxes) {
        detail::for_each_run(box, frame.count, [&](const Box& run) {
            runs.push_back({detail::offset_in(frame, run.start), run.cells()});
        });
    }
    return maps_.try_emplace(detail::checksum(std::as_bytes(std::span(runs))), runs).first->second;
}

/// A complex cell is left out if either part holds the fill value.
std::vector<Box> CopyBatch::without_fill(const VariableDefinition& variable, const Box& box) const {
    const AttributeValue fill = detail::fill_or_default(variable);
    const std::size_t cell_bytes = size_of(variable.type);
    std::vector<Box> boxes;
    for (const Box& written : reader_.written(variable, box)) {
        detail::Bytes values(written.cells() * cell_bytes);
        reader_.get(variable, written, variable.type, values.data(), written.cells());
        std::vector<Run> runs;
        for (std::size_t cell = 0; cell < written.cells(); ++cell) {
            const auto own = std::span(values).subspan(cell * cell_bytes, cell_bytes);
            if (!std::ranges::equal(own.first(fill.bytes().size()), fill.bytes()) &&
                !std::ranges::equal(own.last(fill.bytes().size()), fill.bytes())) {
                detail::append(runs, {cell, 1});
            }
        }
        for (const Run& run : runs) {
            detail::for_each_box_of(written, run, [&](const Box& part) { boxes.push_back(part); });
        }
    }
    return detail::covered_by(box, boxes);
}

void CopyBatch::load(const VariableDefinition& variable, const Box& box) {
    // Text is padded with its fill value, and any value of a byte may be data.
    const bool has_fill =
        variable.type != Type::character && (size_of(variable.type) > 1 || variable.fill_value() != nullptr);
    const std::vector<Box> boxes =
        skips_fill_ && has_fill ? without_fill(variable, box) : reader_.written(variable, box);
    if (boxes.size() <= boxes_limit || (variable.has_steps() && box.count[0] > 1)) {
        for (const Box& written : boxes) {
            add(variable, written, written.cells());
        }
    } else if (variable.has_steps()) {
        const IndexMap& map = map_of(detail::steps_of(variable.shape, box.start[0], 1), boxes);
        add(variable, at_step(box.start[0], map), map.size());
    } else {
        const IndexMap& map = map_of(whole(variable.shape), boxes);
        add(variable, map, map.size());
    }
}

void CopyBatch::unload(Writer& writer) {
    writer.put_all(batch_);
    batch_.clear();
    memory_.clear();
}

}  // namespace slabio::cli
