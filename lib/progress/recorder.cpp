#include "progress/recorder.hpp"

namespace slabio::detail {

Recorder::Recorder(RecordedTable table, std::vector<bool> compressed, JournalWriter journal,
                   std::uint64_t epoch, int rank, Profile& profile)
    : table_(std::move(table)),
      compressed_(std::move(compressed)),
      journal_(std::move(journal)),
      epoch_(epoch),
      rank_(rank),
      profile_(profile),
      known_(table_.size()) {}

void Recorder::learn(const std::vector<std::vector<Region>>& regions) {
    for (std::size_t variable = 0; variable < regions.size(); ++variable) {
        for (const Region& region : regions[variable]) {
            known_[variable].insert(region);
        }
    }
}

Bytes Recorder::take_news() {
    for (; told_ < records_.size(); ++told_) {
        const Region region = records_[told_].region();
        own_news_.add(records_[told_].variable, {&region, 1});
    }
    return own_news_.take();
}

Bytes Recorder::merge_news(ByteSpan news) {
    const auto regions = from_below_.read_regions(news);
    for (std::size_t variable = 0; variable < regions.size(); ++variable) {
        merged_news_.add(variable, unions_.of(regions[variable]).regions);
    }
    return merged_news_.take();
}

Record& Recorder::stamped(Record& record) {
    record.epoch = epoch_;
    record.rank = rank_;
    record.sequence = sequence_++;
    return record;
}

void Recorder::save_entries() {
    const auto syncing = profile_.phase(Activity::sync);
    journal_.append(entries_);
}

void Recorder::prepare(std::size_t variable, const Region& region) {
    if (known_[variable].may_overlap(region.box)) {
        Record revocation{.variable = variable, .box = region.box, .pattern = region.pattern};
        revocations_.push_back(stamped(revocation));
    }
}

void Recorder::save_revocations() {
    if (!revocations_.empty()) {
        entries_.add(revocations_);
        save_entries();
        revocations_.clear();
    }
}

void Recorder::add(Record record) {
    known_[record.variable].insert(record.region());
    records_.push_back(stamped(record));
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
        }
    }
    told_ = records_.size();
    save_all();
}

void Recorder::save_all() {
    if (const auto steps = std::exchange(steps_, std::nullopt)) {
        entries_.add(*steps);
    }
    entries_.add(std::span(records_).subspan(saved_));
    save_entries();
    own_ = saved_ = records_.size();
}

void Recorder::save_own() {
    // Any that stay unsaved take the later ones with them into the journal again; a record read twice does no
    // harm.
    bool all = own_ == saved_;
    for (; own_ < records_.size(); ++own_) {
        if (compressed_[records_[own_].variable]) {
            all = false;
        } else {
            entries_.add(records_[own_]);
        }
    }
    save_entries();
    saved_ = all ? own_ : saved_;
}

}  // namespace slabio::detail
