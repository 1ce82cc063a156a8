#include "journal/overlaps.hpp"

#include <algorithm>
#include <set>
#include <tuple>

#include "geometry/box_index.hpp"
#include "geometry/mask.hpp"
#include "geometry/region_sets.hpp"
#include "support/checksum.hpp"

namespace slabio::detail {
namespace {

using RecordPointers = std::vector<const Record*>;

void weaken(Record& record) {
    record.checksum.reset();
    if (record.kind == RecordKind::exact) {
        record.kind = RecordKind::bounds;
    }
}

/// The same for puts of the same values to the same cells.
std::optional<std::uint64_t> identity_of(const Record& record) {
    if (!record.checksum) {
        return std::nullopt;
    }
    std::array<std::uint64_t, 2 + 3 * max_dimensions> words{*record.checksum,
                                                            record.pattern ? record.pattern->id : 0};
    std::ranges::copy(
        record.pattern ? record.pattern->stride : Shape(),
        std::ranges::copy(record.box.count, std::ranges::copy(record.box.start, &words[2]).out).out);
    return checksum(std::as_bytes(std::span(words)));
}

std::vector<Region> regions_of(const RecordPointers& records) {
    std::vector<Region> regions;
    regions.reserve(records.size());
    for (const Record* record : records) {
        regions.push_back(record->region());
    }
    return regions;
}

/// Drops each suspension that was lifted, and makes revocations of the others.
void resolve_suspensions(std::vector<Record>& records) {
    const auto key = [](const Record& record) {
        return std::tuple(record.epoch, record.sequence,
                          std::vector(record.box.start.begin(), record.box.start.end()));
    };
    std::set<decltype(key(Record()))> lifted;
    for (const Record& record : records) {
        if (record.kind == RecordKind::reinstated) {
            lifted.insert(key(record));
        }
    }
    std::erase_if(records, [&](const Record& record) {
        return is_suspension(record.kind) && lifted.contains(key(record));
    });
    for (Record& record : records) {
        record.kind = record.kind == RecordKind::suspended ? RecordKind::revoked : record.kind;
    }
}

/// For each record that has a pattern or shares a band with one: how many of its cells no later one names.
/// One pass tells, where comparing maps in pairs would take the square of the number of ranks.
std::vector<std::optional<std::size_t>> cells_left(const RecordPointers& latest_first) {
    const std::vector<Region> regions = regions_of(latest_first);
    std::vector<std::optional<std::size_t>> left(regions.size());
    for (auto& band : bands_of(regions)) {
        if (std::all_of(band.begin(), band.end(), [&](std::size_t i) { return regions[i].is_box(); })) {
            continue;
        }
        std::sort(band.begin(), band.end());
        Box bounds = regions[band[0]].box;
        for (const std::size_t i : band) {
            bounds = bounding_box(bounds, regions[i].box);
        }
        for_each_window(bounds, [&](const Box& window, std::size_t /*offset*/) {
            Mask taken(window);
            for (const std::size_t i : band) {
                left[i] = left[i].value_or(0) + taken.add(regions[i]);
            }
        });
    }
    return left;
}

/// One variable's cells, each claimed by the latest record that names it.
class Claims {
public:
    Claims(const std::string& variable, std::vector<Overlap>& overlaps)
        : variable_(variable), overlaps_(overlaps) {}

    /// Records come latest first, each with the number of its cells that are still free, if that is known.
    void add(Record record, std::optional<std::size_t> left, bool is_asked_about) {
        is_asked_about_ = is_asked_about;
        const Region region = record.region();
        put_ = identity_of(record);
        std::vector<Region> taken;
        if (left != region.cells() && record.kind != RecordKind::revoked) {
            const auto numbers = index_.find(record.box);
            const bool may_win = numbers.empty() || !is_put_again(record);
            for (const std::size_t number : numbers) {
                taken.push_back(claims_[number].region());
                may_win ? check_for_race(record, claims_[number], puts_[number]) : void();
            }
        }
        if (left == 0) {
            return;
        }
        if (taken.empty()) {
            claim(record);
            return;
        }
        weaken(record);
        for (const Region& rest : difference(region, taken)) {
            record.box = rest.box;
            record.pattern = rest.pattern;
            claim(record);
        }
    }

    void copy_written_to(std::vector<Record>& records) const {
        std::transform(answers_.rbegin(), answers_.rend(), std::back_inserter(records),
                       [&](std::size_t number) { return claims_[number]; });
    }

private:
    void claim(const Record& record) {
        if (is_asked_about_ && record.kind != RecordKind::revoked) {
            answers_.push_back(claims_.size());
        }
        index_.insert(record.box);
        claims_.push_back(record);
        puts_.push_back(put_);
    }

    /// By its own rank, whose puts keep their order.
    bool is_put_again(const Record& record) {
        std::vector<std::size_t> key{record.epoch, static_cast<std::size_t>(record.rank)};
        key.insert(key.end(), record.box.start.begin(), record.box.start.end());
        key.insert(key.end(), record.box.count.begin(), record.box.count.end());
        return record.region().is_box() && !overlapping_.insert(std::move(key)).second;
    }

    /// Where either record's values may be in the file, the claim must allow for both.
    void check_for_race(const Record& record, Record& claim, std::optional<std::uint64_t> claims_put) {
        if (record.epoch != claim.epoch || record.rank == claim.rank || claim.kind == RecordKind::revoked) {
            return;
        }
        const auto common = first_common_box(record.region(), claim.region());
        if (!common) {
            return;
        }
        const bool same = put_ && put_ == claims_put;
        if (is_asked_about_) {
            overlaps_.push_back({variable_, *common, record.rank, claim.rank, same});
        }
        if (!same) {
            weaken(claim);
            merge(claim.ranges, record.ranges);
            claim.kind = has_ranges(record.kind) ? claim.kind : record.kind;
        }
    }

    const std::string& variable_;
    std::vector<Overlap>& overlaps_;
    BoxIndex index_;
    std::vector<Record> claims_;
    std::vector<std::optional<std::uint64_t>> puts_;  ///< that each is what is left of
    std::optional<std::uint64_t> put_;                ///< the record at hand
    std::set<std::vector<std::size_t>> overlapping_;
    std::vector<std::size_t> answers_;  ///< the claims of written cells by records that were asked about
    bool is_asked_about_ = false;       ///< the record at hand
};

}  // namespace

std::vector<Record> without_overlaps(std::vector<Record> records, const std::string& variable,
                                     const std::function<bool(const Record&)>& is_asked_about,
                                     std::vector<Overlap>& overlaps) {
    resolve_suspensions(records);
    RecordPointers latest_first;
    latest_first.reserve(records.size());
    for (const Record& record : records) {
        latest_first.push_back(&record);
    }
    std::stable_sort(latest_first.begin(), latest_first.end(), [](const Record* a, const Record* b) {
        return std::tie(a->epoch, a->rank, a->sequence) > std::tie(b->epoch, b->rank, b->sequence);
    });
    const auto left = cells_left(latest_first);
    Claims claims(variable, overlaps);
    for (std::size_t i = 0; i < latest_first.size(); ++i) {
        claims.add(*latest_first[i], left[i], is_asked_about(*latest_first[i]));
    }
    records.clear();
    claims.copy_written_to(records);
    return records;
}

bool LaterRecords::supersede(const Record& record) const {
    const auto named = cells_.find(record.variable);
    return named != cells_.end() && named->second.may_overlap(record.box) &&
           named->second.holes_in(record.region()).empty();
}

}  // namespace slabio::detail
