#include "progress/recorder.hpp"

#include <algorithm>
#include <map>

#include "geometry/region_pile.hpp"
#include "geometry/sweep.hpp"

namespace slabio::detail {

Recorder::Recorder(const RecordedTable& table, std::uint64_t epoch, int rank)
    : table_(table), epoch_(epoch), rank_(rank), known_(table.size()) {}

void Recorder::learn(const std::vector<std::vector<Region>>& regions) {
    for (std::size_t variable = 0; variable < regions.size(); ++variable) {
        for (const Region& region : regions[variable]) {
            known_[variable].insert_unless_held(region);
        }
    }
}

void Recorder::learn(ByteSpan merged_delta) {
    from_root_.read(merged_delta, [&](const Record& record) {
        known_[record.variable].insert_unless_held(record.region());
        note_touched(record);
    });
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

Bytes Recorder::take_delta() {
    records_.for_each_between(std::exchange(told_, sequence_), sequence_, [&](const Record& record) {
        const Region region = record.region();
        own_delta_.add(record.variable, {&region, 1});
    });
    return own_delta_.take();
}

Bytes Recorder::merge_deltas(ByteSpan deltas) {
    std::map<std::size_t, RegionPile> piles;
    from_below_.read(deltas,
                     [&](const Record& record) { piles[record.variable].add(record.box, record.pattern); });
    for (const auto& [variable, pile] : piles) {
        merged_delta_.add(variable, pile.united(unions_).regions);
    }
    return merged_delta_.take();
}

Record& Recorder::stamped(Record& record) {
    record.epoch = epoch_;
    record.rank = rank_;
    record.sequence = sequence_++;
    return record;
}

std::optional<Record> Recorder::revocation_for(std::size_t variable, const Region& region) {
    if (!known_[variable].may_overlap(region.box)) {
        return std::nullopt;
    }
    ++overwrites_;
    Record revocation{.variable = variable, .box = region.box, .pattern = region.pattern};
    return stamped(revocation);
}

void Recorder::add(Record record) {
    Coverage& known = known_[record.variable];
    overwrites_ > 0 ? known.insert_unless_held(record.region()) : known.insert(record.region());
    note_touched(record);
    records_.add(stamped(record));
    if (constexpr std::size_t least = 1024; overwrites_ > std::max(least, records_.size() / 2)) {
        records_.drop_superseded();
        overwrites_ = 1;
    }
}

void Recorder::revoke_steps(std::size_t first, std::size_t end) {
    for (std::size_t variable = 0; variable < table_.size(); ++variable) {
        if (!table_[variable].has_steps) {
            continue;
        }
        known_[variable].drop_from_step(first);
        Record revocation{variable, steps_of(table_[variable].shape, first, end - first)};
        if (rank_ == 0 && revocation.box.cells() > 0) {
            records_.add(stamped(revocation));
            ++overwrites_;
        }
    }
    told_ = sequence_;
}

RecordList Recorder::take_unsaved(Position until) {
    RecordList unsaved(table_);
    records_.for_each_between(saved_, until, [&](const Record& record) { unsaved.add(record); });
    saved_ = std::max(saved_, until);
    own_ = std::max(own_, until);
    return unsaved;
}

RecordList Recorder::take_own(const std::function<bool(const Record&)>& can_save) {
    RecordList taken(table_);
    bool leaves_some = records_.has_any_between(saved_, own_);
    records_.for_each_between(own_, sequence_, [&](const Record& record) {
        if (can_save(record)) {
            taken.add(record);
        } else {
            leaves_some = true;
        }
    });
    // Any that stay unsaved take the later ones with them into the journal again; a record read twice does no
    // harm.
    if (!leaves_some) {
        saved_ = sequence_;
    }
    own_ = sequence_;
    return taken;
}

}  // namespace slabio::detail
