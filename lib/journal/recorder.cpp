#include "journal/recorder.hpp"

#include <algorithm>
#include <map>

#include "geometry/sweep.hpp"

namespace slabio::detail {

Recorder::Recorder(const RecordedTable& table, std::uint64_t epoch, int rank)
    : table_(table), epoch_(epoch), rank_(rank), known_(table.size()) {}

void Recorder::learn(const std::vector<std::vector<Region>>& regions) {
    for (std::size_t variable = 0; variable < regions.size(); ++variable) {
        for (const Region& region : regions[variable]) {
            known_[variable].insert(region);
        }
    }
}

void Recorder::learn(ByteSpan merged_delta) {
    streams_->from_root.read(merged_delta, [&](const Record& record) {
        known_[record.variable].insert_unless_held(record.region());
        known_[record.variable].unite_if_scattered(streams_->unions);
        note_touched(record);
    });
}

const CellSet& Recorder::own(std::size_t variable) const {
    static const CellSet nothing;
    const auto found = own_.find(variable);
    return found != own_.end() ? found->second : nothing;
}

CellSet Recorder::written_around(std::size_t variable, const Box& box) const {
    CellSet both;
    for (const CellSet* each : {&known(variable), &own(variable)}) {
        for (const Region& region : box.cells() > 0 ? each->regions_over(box) : std::vector<Region>()) {
            both.insert(region);
        }
    }
    return both;
}

void Recorder::note_touched(const Record& record) {
    const auto found = watched_.find(record.variable);
    if (found == watched_.end() || record.box.start[0] >= found->second.rows) {
        return;
    }
    std::vector<Box>& touched = found->second.touched;
    const std::size_t row_cells = without_first(record.box.count).cells();
    for_each_run_in(record.region(), record.box, [&](const Run& run) {
        const std::size_t first = run.start / row_cells;
        const Box rows{{record.box.start[0] + first}, {divide_up(run.start + run.length, row_cells) - first}};
        if (touched.empty() || !contains(touched.back(), rows)) {
            touched.push_back(rows);
        }
    });
}

std::vector<Box> Recorder::take_touched(std::size_t variable) {
    Watched& watched = watched_.at(variable);
    return covered_by(whole({watched.rows}), std::exchange(watched.touched, {}));
}

void Recorder::drop_steps(std::size_t first) {
    for (std::size_t variable = 0; variable < table_.size(); ++variable) {
        if (table_[variable].has_steps) {
            known_[variable].drop_from_step(first);
        }
    }
}

Bytes Recorder::take_delta() {
    for (const auto& [variable, cells] : std::exchange(own_, {})) {
        streams_->own.add(variable, cells.regions());
    }
    return streams_->own.take();
}

Bytes Recorder::merge_deltas(ByteSpan deltas) {
    std::map<std::size_t, CellSet> sets;
    streams_->from_below.read(deltas,
                              [&](const Record& record) { sets[record.variable].insert(record.region()); });
    for (auto& [variable, cells] : sets) {
        if (cells.region_count() > 1) {
            cells.unite(streams_->unions);
        }
        streams_->merged.add(variable, cells.regions());
    }
    return streams_->merged.take();
}

}  // namespace slabio::detail
