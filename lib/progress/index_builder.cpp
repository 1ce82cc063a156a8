#include "progress/index_builder.hpp"

#include <algorithm>

#include "progress/settling.hpp"

namespace slabio::detail {
namespace {

/// What is left of a region after its last steps were revoked may still have the box of all of them.
std::size_t steps_reached_by(const Region& region) {
    if (!region.has_runs()) {
        return end_of(region.box, 0);
    }
    const Run& last = region.pattern->runs.back();
    return cell_at(region.box, last.start + last.length - 1)[0] + 1;
}

}  // namespace

IndexBuilder::IndexBuilder(RecordedTable table, std::string fingerprint,
                           std::vector<std::optional<Triangle>> triangles, const MakeScratch& make_scratch)
    : ledger_{std::move(table), std::move(fingerprint)}, triangles_(std::move(triangles)) {
    start_anew(Spool(make_scratch));
}

void IndexBuilder::start_anew(Spool parts) {
    ledger_.parts = std::move(parts);
    entries_.emplace(ledger_.table);
    tallies_.clear();
    for (const auto& triangle : triangles_) {
        tallies_.emplace_back(triangle.value_or(Triangle::none));
    }
    unsettled_.assign(tallies_.size(), false);
    written_steps_ = 0;
}

bool IndexBuilder::is_beyond_file(const Record& record) const {
    return ledger_.table[record.variable].has_steps && end_of(record.box, 0) > stored_steps_;
}

void IndexBuilder::add(Spool parts, std::size_t stored_steps, std::span<const RecordSum> sums) {
    stored_steps_ = stored_steps;
    const EntryReader::Visit count = [&](const Record& record) {
        next_epoch_ = std::max(next_epoch_, record.epoch + 1);
        if (!triangles_[record.variable]) {
            return;
        }
        if (is_beyond_file(record)) {
            unsettled_[record.variable] = true;
            beyond_file_ = beyond_file_ || record.knowledge != Knowledge::revoked;
            return;
        }
        tallies_[record.variable].add(record, !sums.empty());
        if (ledger_.table[record.variable].has_steps) {
            written_steps_ = std::max(written_steps_, steps_reached_by(record.region()));
        }
    };
    for (std::size_t variable = 0; variable < sums.size(); ++variable) {
        tallies_[variable].add(sums[variable]);
    }
    parts.for_each([&](ByteSpan part) { entries_->read(part, count); });
    ledger_.parts.add(std::move(parts));
    next_epoch_ = std::max(next_epoch_, entries_->steps().epoch + 1);
}

std::vector<Overlap> IndexBuilder::resolve_overlaps() {
    for (std::size_t variable = 0; variable < tallies_.size(); ++variable) {
        unsettled_[variable] = unsettled_[variable] || !tallies_[variable].unite(unions_);
    }
    if (std::find(unsettled_.begin(), unsettled_.end(), true) == unsettled_.end()) {
        return {};
    }
    std::vector<Overlap> overlaps = rewrite(std::vector(unsettled_));
    for (Tally& tally : tallies_) {
        tally.unite(unions_);
    }
    return overlaps;
}

void IndexBuilder::for_each(const EntryReader::Visit& visit) const {
    EntryReader entries(ledger_.table);
    ledger_.parts.for_each([&](ByteSpan part) { entries.read(part, visit); });
}

std::vector<Overlap> IndexBuilder::rewrite(const std::vector<bool>& unsettled) {
    EntryWriter entries(ledger_.table);
    Spool kept = ledger_.parts.another();
    const EntryReader::Visit keep = [&](const Record& record) {
        entries.add(record);
        kept.add(entries.take_full_parts());
    };
    entries.add(entries_->steps());
    for_each([&](const Record& record) {
        if (!unsettled[record.variable]) {
            keep(record);
        }
    });
    const auto for_each_unsettled = [&](const EntryReader::Visit& visit) {
        for_each([&](const Record& record) {
            if (unsettled[record.variable] && !is_beyond_file(record)) {
                visit(record);
            } else if (unsettled[record.variable] && record.box.start[0] < stored_steps_) {
                Record rest = record;
                rest.box.count[0] = stored_steps_ - rest.box.start[0];
                rest.pattern = nullptr;
                rest.knowledge = Knowledge::revoked;
                visit(rest);
            }
        });
    };
    std::vector<Overlap> overlaps = settle(ledger_.table, for_each_unsettled, keep);
    kept.add(entries.take_parts());
    start_anew(kept.another());
    add(std::move(kept), stored_steps_);
    return overlaps;
}

}  // namespace slabio::detail
