#include "journal/index_builder.hpp"

#include <algorithm>

#include "journal/settling.hpp"

namespace slabio::detail {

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
    box_ends_.clear();
}

void IndexBuilder::define(const Definitions& definitions, const TriangleOf& triangle_of) {
    for (const auto& [number, variable] : definitions.variables) {
        if (number == tallies_.size()) {
            tallies_.emplace_back(*triangles_.emplace_back(triangle_of(number)));
            unsettled_.push_back(false);
        } else if (variable.statistics_epoch > ledger_.table[number].statistics_epoch) {
            triangles_[number] = triangle_of(number);
            unsettled_[number] = true;  // Its sums must be made again.
        }
    }
    definitions.add_to(ledger_.table);
    ledger_.late.insert(definitions.late.begin(), definitions.late.end());
}

bool IndexBuilder::is_beyond_file(const Record& record) const {
    return ledger_.table[record.variable].grows() && end_of(record.box, 0) > rows_in_file(record.variable);
}

void IndexBuilder::add(Spool parts, const StoredLengths& lengths, std::span<const RecordSum> sums) {
    lengths_ = lengths;
    const EntryReader::Visit count = [&](const Record& record) {
        next_epoch_ = std::max(next_epoch_, record.epoch + 1);
        if (!triangles_[record.variable]) {
            return;
        }
        if (is_beyond_file(record)) {
            unsettled_[record.variable] = true;
            if (record.kind != RecordKind::revoked) {
                beyond_file_.push_back(record);
            }
            return;
        }
        tallies_[record.variable].add(record, !sums.empty());
        if (ledger_.table[record.variable].grows()) {
            box_ends_[record.variable] = std::max(box_ends_[record.variable], end_of(record.box, 0));
        }
        if (ledger_.table[record.variable].has_steps) {
            // What is left of a region after its last steps were revoked may still have the box of all.
            written_steps_ = std::max(written_steps_, last_cell(record.region())[0] + 1);
        }
    };
    for (std::size_t variable = 0; variable < sums.size(); ++variable) {
        tallies_[variable].add(sums[variable]);
    }
    parts.for_each([&](ByteSpan part) { entries_->read(part, count); });
    ledger_.parts.add(std::move(parts));
    for (const RecordedVariable& variable : ledger_.table) {
        next_epoch_ = std::max(next_epoch_, variable.statistics_epoch);
    }
    next_epoch_ = std::max(next_epoch_, entries_->steps().epoch + 1);
}

std::vector<Overlap> IndexBuilder::resolve_overlaps() {
    for (std::size_t variable = 0; variable < tallies_.size(); ++variable) {
        unsettled_[variable] = unsettled_[variable] || !tallies_[variable].unite(unions_);
    }
    if (std::find(unsettled_.begin(), unsettled_.end(), true) == unsettled_.end()) {
        return {};
    }
    std::vector<Overlap> overlaps;
    rewrite([&](const EntryReader::Visit& keep) { overlaps = settle_variables(unsettled_, keep); });
    return overlaps;
}

void IndexBuilder::replace(const std::function<bool(const Record&)>& drops, std::span<const Record> others) {
    rewrite([&](const EntryReader::Visit& keep) {
        for_each([&](const Record& record) {
            if (!drops(record)) {
                keep(record);
            }
        });
        std::ranges::for_each(others, keep);
    });
}

void IndexBuilder::trim(const StoredLengths& lengths) {
    lengths_ = lengths;
    if (std::ranges::all_of(box_ends_,
                            [&](const auto& each) { return each.second <= rows_in_file(each.first); })) {
        return;
    }
    rewrite([&](const EntryReader::Visit& keep) {
        for_each([&](Record record) {
            if (is_beyond_file(record)) {
                const Region rest = first_rows_of(record.region(), rows_in_file(record.variable)).value();
                record.box = rest.box;
                record.pattern = rest.pattern;
            }
            keep(record);
        });
    });
}

void IndexBuilder::correct(std::span<const Record> records) {
    EntryWriter entries(ledger_.table);
    entries.add(records);
    add(entries.take_parts(), StoredLengths(lengths_));
    resolve_overlaps();
}

void IndexBuilder::keep_only_records(std::size_t steps, const std::vector<ChunkRun>& rooms) {
    if (!entries_->places().empty() || !entries_->appended().empty()) {
        rewrite([&](const EntryReader::Visit& keep) { for_each(keep); });
    }
    EntryWriter entries(ledger_.table);
    entries.add(StepCount{steps, next_epoch_});
    std::ranges::for_each(rooms, [&](const ChunkRun& room) { entries.add(room); });
    add(entries.take_parts(), StoredLengths(lengths_));
}

void IndexBuilder::for_each(const EntryReader::Visit& visit) const {
    EntryReader entries(ledger_.table);
    ledger_.parts.for_each([&](ByteSpan part) { entries.read(part, visit); });
}

void IndexBuilder::rewrite(const std::function<void(const EntryReader::Visit&)>& pour) {
    EntryWriter entries(ledger_.table);
    Spool kept = ledger_.parts.another();
    entries.add(entries_->steps());
    pour([&](const Record& record) {
        entries.add(record);
        kept.add(entries.take_full_parts());
    });
    kept.add(entries.take_parts());
    start_anew(kept.another());
    add(std::move(kept), StoredLengths(lengths_));
    for (Tally& tally : tallies_) {
        tally.unite(unions_);
    }
}

std::vector<Overlap> IndexBuilder::settle_variables(const std::vector<bool>& unsettled,
                                                    const EntryReader::Visit& keep) const {
    for_each([&](const Record& record) {
        if (!unsettled[record.variable]) {
            keep(record);
        }
    });
    const auto for_each_unsettled = [&](const EntryReader::Visit& visit) {
        for_each([&](const Record& record) {
            if (unsettled[record.variable] && !is_beyond_file(record)) {
                visit(record);
            } else if (const auto rest = unsettled[record.variable]
                                             ? first_rows_of(record.region(), rows_in_file(record.variable))
                                             : std::nullopt) {
                Record revocation = record;
                revocation.box = rest->box;
                revocation.pattern = rest->pattern;
                revocation.kind = RecordKind::revoked;
                visit(revocation);
            }
        });
    };
    return settle(ledger_.table, for_each_unsettled, keep);
}

}  // namespace slabio::detail
