#include "pieces/index_map.hpp"

#include <algorithm>
#include <map>

#include "support/fail.hpp"
#include "support/notation.hpp"

namespace slabio {

IndexMap::IndexMap() : IndexMap(std::vector<Run>()) {}

IndexMap::IndexMap(const std::vector<Run>& runs) : analysis_(std::make_shared<detail::MapAnalysis>(runs)) {}

std::size_t IndexMap::size() const noexcept {
    return analysis_->size();
}

namespace detail {
namespace {

/// Adds cells to a list of picks, joining them to the last if they follow it in memory.
void add_pick(std::vector<Pick>& picks, std::size_t position, std::size_t cells) {
    const std::size_t end = picks.empty() ? 0 : picks.back().end;
    const std::size_t begin = picks.size() < 2 ? 0 : picks[picks.size() - 2].end;
    if (!picks.empty() && picks.back().position + end - begin == position) {
        picks.back().end += cells;
    } else {
        picks.push_back({position, end + cells});
    }
}

/// Short picks are copied faster cell by cell, with no length to look at.
bool are_short(std::size_t picks, std::size_t cells) {
    return cells < 4 * picks;
}

std::vector<Pick> finished(std::vector<Pick> picks) {
    if (!are_short(picks.size(), picks.back().end)) {
        picks.shrink_to_fit();
        return picks;
    }
    std::vector<Pick> cells;
    cells.reserve(picks.back().end);
    for (const Pick& pick : picks) {
        for (std::size_t position = pick.position; cells.size() < pick.end; ++position) {
            cells.push_back({position, cells.size() + 1});
        }
    }
    return cells;
}

}  // namespace

MapAnalysis::MapAnalysis(const std::vector<Run>& runs) {
    struct Entry {
        Run run;
        std::size_t position;
    };
    std::vector<Entry> entries;
    entries.reserve(runs.size());
    std::size_t selected = 0;
    for (const Run& run : runs) {
        if (run.length > INT64_MAX - size_) {
            overflows_ = true;
            return;
        }
        if (run.length > 0 && run.start != static_cast<std::size_t>(IndexMap::hole)) {
            entries.push_back({run, size_});
            selected += run.length;
        }
        size_ += run.length;
    }
    std::sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.run.start < b.run.start; });

    std::vector<Run> cells;
    const bool by_cells = are_short(entries.size(), selected);
    picks_.reserve(by_cells ? selected : entries.size());
    starts_.reserve(picks_.capacity());
    for (const auto& [run, position] : entries) {
        const std::size_t length = by_cells ? 1 : run.length;
        for (std::size_t done = 0; done < run.length; done += length) {
            picks_.push_back({position + done, (picks_.empty() ? 0 : picks_.back().end) + length});
            starts_.push_back(run.start + done);
        }
        if (run.start < end_ && !repeated_) {
            repeated_ = run.start;
        }
        const std::size_t end = run.start > INT64_MAX ? SIZE_MAX : run.start + run.length;
        if (const std::size_t start = std::max(run.start, end_); start < end) {
            append(cells, {start, end - start});
            end_ = end;
        }
    }
    pattern_ = cells.empty() ? nullptr : pattern_of(std::move(cells));
}

void MapAnalysis::check_range(std::size_t cells) const {
    if (overflows_) {
        fail(ErrorCode::invalid_argument, "the lengths of its runs add up to an overflow of 63 bits");
    }
    if (end_ <= cells) {
        return;
    }
    std::pair<std::size_t, std::size_t> first{SIZE_MAX, 0};
    for (std::size_t i = 0; i < picks_.size(); ++i) {
        if (const std::size_t inside = cells - std::min(starts_[i], cells); inside < length_of(i)) {
            first = std::min(first, {picks_[i].position + inside, starts_[i] + inside});
        }
    }
    fail(ErrorCode::invalid_argument, "the index {} of its element {} is out of range: there are {} cells",
         spoken_index(first.second), spoken_index(first.first), cells);
}

void MapAnalysis::check_no_repeats() const {
    if (repeated_) {
        fail(ErrorCode::invalid_argument, "it has the index {} more than once, so it can only be read",
             spoken_index(*repeated_));
    }
}

const std::vector<MapCut>& MapAnalysis::cuts(const Box& frame, const Tiling& tiling) const {
    const std::lock_guard lock(mutex_);
    for (const Cutting& known : cuttings_) {
        if (known.frame == frame.count && known.chunk == tiling.chunk_shape() &&
            known.tile == tiling.tile_shape()) {
            return known.cuts;
        }
    }
    cuttings_.push_back({frame.count, tiling.chunk_shape(), tiling.tile_shape(), cut(frame, tiling)});
    return cuttings_.back().cuts;
}

std::vector<MapCut> MapAnalysis::cut(const Box& frame, const Tiling& tiling) const {
    struct Draft {
        Box box;
        std::vector<Run> runs;
        std::vector<Pick> picks;
    };
    std::map<std::size_t, Draft> drafts;
    std::vector<MapCut> cuts;
    const auto finish = [&](Draft& done) {
        const bool same = done.runs == pattern_->runs;
        std::vector<Run> runs = std::exchange(done.runs, {});
        cuts.push_back({done.box, same ? pattern_ : pattern_of(std::move(runs)),
                        finished(std::exchange(done.picks, {}))});
    };
    // The indices from `line.start` on that follow one another in one tile too, there from `offset` on.
    Run line;
    std::size_t offset = 0;
    Draft* draft = nullptr;
    for (std::size_t i = 0; i < picks_.size(); ++i) {
        for (std::size_t done = 0, length = length_of(i); done < length;) {
            const std::size_t index = starts_[i] + done;
            if (draft == nullptr || index - line.start >= line.length) {
                const Shape cell = cell_at(frame, index);
                const auto [place, fresh] = drafts.try_emplace(tiling.tile_of(cell));
                draft = &place->second;
                if (fresh) {
                    draft->box = intersection(tiling.box(place->first), frame);
                }
                const std::size_t cells = run_length(draft->box.count, frame.count);
                offset = offset_in(draft->box, cell);
                line = {index, cells - offset % cells};
            }
            const std::size_t cells = std::min(length - done, line.start + line.length - index);
            if (repeated_ && !draft->picks.empty() && draft->picks.back().end + cells > draft->box.cells()) {
                finish(*draft);  // No fragment is larger than its tile.
            }
            append(draft->runs, {offset + index - line.start, cells});
            add_pick(draft->picks, picks_[i].position + done, cells);
            done += cells;
        }
    }
    for (auto& each : drafts) {
        finish(each.second);
    }
    return cuts;
}

}  // namespace detail
}  // namespace slabio
