#include "progress/recorder.hpp"

#include <algorithm>

#include "progress/overlaps.hpp"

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

std::span<const Record> Recorder::between(Position begin, Position end) const {
    const auto first = std::ranges::lower_bound(records_, begin, {}, &Record::sequence);
    return {first, std::ranges::lower_bound(first, records_.end(), end, {}, &Record::sequence)};
}

Bytes Recorder::take_delta() {
    for (const Record& record : between(std::exchange(told_, sequence_), sequence_)) {
        const Region region = record.region();
        own_delta_.add(record.variable, {&region, 1});
    }
    return own_delta_.take();
}

Bytes Recorder::merge_deltas(ByteSpan deltas) {
    const auto regions = from_below_.read_regions(deltas);
    for (std::size_t variable = 0; variable < regions.size(); ++variable) {
        merged_delta_.add(variable, unions_.of(regions[variable]).regions);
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
    records_.push_back(stamped(record));
    if (constexpr std::size_t least = 1024; overwrites_ > std::max(least, records_.size() / 2)) {
        drop_superseded(records_, [](const Record& /*each*/) { return true; });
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
            records_.push_back(stamped(revocation));
            ++overwrites_;
        }
    }
    told_ = sequence_;
}

std::vector<Record> Recorder::take_unsaved(Position until) {
    const std::span<const Record> unsaved = between(saved_, until);
    saved_ = std::max(saved_, until);
    own_ = std::max(own_, until);
    return {unsaved.begin(), unsaved.end()};
}

std::vector<Record> Recorder::take_own(const std::function<bool(const Record&)>& can_save) {
    const std::span<const Record> own = between(own_, sequence_);
    std::vector<Record> taken;
    std::ranges::copy_if(own, std::back_inserter(taken), can_save);
    // Any that stay unsaved take the later ones with them into the journal again; a record read twice does no
    // harm.
    if (between(saved_, own_).empty() && taken.size() == own.size()) {
        saved_ = sequence_;
    }
    own_ = sequence_;
    return taken;
}

}  // namespace slabio::detail
