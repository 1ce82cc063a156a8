#include "progress/settle.hpp"

#include <algorithm>
#include <tuple>

#include "geometry/box_index.hpp"
#include "geometry/boxes.hpp"
#include "geometry/region.hpp"

namespace slabio::detail {
namespace {

void weaken(Record& record) {
    record.checksum.reset();
    if (record.knowledge == Knowledge::exact) {
        record.knowledge = Knowledge::bounds;
    }
}

/// One variable's cells, each claimed by the latest record that names it.
class Claims {
public:
    Claims(const std::string& variable, std::vector<Overlap>& overlaps)
        : variable_(variable), overlaps_(overlaps) {}

    /// Records come latest first.
    void add(Record record) {
        std::vector<Box> taken;
        for (const std::size_t number : index_.find(record.box)) {
            taken.push_back(index_[number]);
            check_for_race(record, claims_[number]);
        }
        if (taken.empty()) {
            claim(record);
            return;
        }
        weaken(record);
        for (const Box& left : not_covered_by(record.box, taken)) {
            record.box = left;
            claim(record);
        }
    }

    void copy_written_to(std::vector<Record>& records) const {
        std::copy_if(claims_.rbegin(), claims_.rend(), std::back_inserter(records),
                     [](const Record& record) { return record.knowledge != Knowledge::revoked; });
    }

private:
    void claim(const Record& record) {
        index_.insert(record.box);
        claims_.push_back(record);
    }

    /// Where either record's values may be in the file, the claim must allow for both.
    void check_for_race(const Record& record, Record& claim) {
        if (record.epoch != claim.epoch || record.rank == claim.rank ||
            record.knowledge == Knowledge::revoked || claim.knowledge == Knowledge::revoked) {
            return;
        }
        const bool same = record.box == claim.box && record.checksum && record.checksum == claim.checksum;
        overlaps_.push_back({variable_, intersection(record.box, claim.box), record.rank, claim.rank, same});
        if (!same) {
            weaken(claim);
            merge(claim.ranges, record.ranges);
            claim.knowledge = has_ranges(record.knowledge) ? claim.knowledge : record.knowledge;
        }
    }

    const std::string& variable_;
    std::vector<Overlap>& overlaps_;
    BoxIndex index_;
    std::vector<Record> claims_;
};

/// Whether no record revokes or overlaps another, as in most files. One sweep tells, far faster than
/// claiming.
bool are_settled(const std::vector<const Record*>& records, const Shape& shape) {
    std::vector<Box> boxes;
    boxes.reserve(records.size());
    std::size_t cells = 0;
    for (const Record* record : records) {
        boxes.push_back(record->box);
        cells += record->box.cells();
        if (record->knowledge == Knowledge::revoked || cells > shape.cells()) {
            return false;
        }
    }
    for (const Box& box : covered_by(whole(shape), boxes)) {
        cells -= box.cells();
    }
    return cells == 0;
}

}  // namespace

std::vector<Overlap> settle(Ledger& ledger) {
    std::vector<std::vector<const Record*>> by_variable(ledger.table.size());
    for (const Record& record : ledger.records) {
        by_variable[record.variable].push_back(&record);
    }
    std::vector<Record> settled;
    settled.reserve(ledger.records.size());
    std::vector<Overlap> overlaps;
    for (std::size_t variable = 0; variable < by_variable.size(); ++variable) {
        auto& records = by_variable[variable];
        if (are_settled(records, ledger.table[variable].shape)) {
            std::transform(records.begin(), records.end(), std::back_inserter(settled),
                           [](auto* record) { return *record; });
            continue;
        }
        std::stable_sort(records.begin(), records.end(), [](const Record* a, const Record* b) {
            return std::tie(a->epoch, a->rank, a->sequence) > std::tie(b->epoch, b->rank, b->sequence);
        });
        Claims claims(ledger.table[variable].name, overlaps);
        for (const Record* record : records) {
            claims.add(*record);
        }
        claims.copy_written_to(settled);
    }
    ledger.records = std::move(settled);
    return overlaps;
}

}  // namespace slabio::detail
