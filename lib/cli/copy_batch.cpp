#include "cli/copy_batch.hpp"

#include <algorithm>

#include "geometry/region.hpp"
#include "geometry/sweep.hpp"
#include "reader/access.hpp"
#include "schema/fill_cells.hpp"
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

std::vector<Box> CopyBatch::without(detail::ByteSpan mark, const VariableDefinition& variable,
                                    const Box& box) const {
    std::vector<Box> boxes;
    for (const Box& written : reader_.written(variable, box)) {
        detail::Bytes values(written.cells() * size_of(variable.type));
        reader_.get(variable, written, variable.type, values.data(), written.cells());
        std::ranges::move(detail::cells_without(mark, written, values), std::back_inserter(boxes));
    }
    return detail::covered_by(box, boxes);
}

void CopyBatch::load(const VariableDefinition& variable, const Box& box) {
    const auto mark = skips_fill_
                          ? detail::unwritten_mark_of(
                                variable, detail::ReaderAccess::contents_of(reader_).own_fill(variable.name))
                          : std::nullopt;
    const std::vector<Box> boxes = mark ? without(*mark, variable, box) : reader_.written(variable, box);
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
