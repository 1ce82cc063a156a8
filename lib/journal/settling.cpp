#include "journal/settling.hpp"

#include <algorithm>
#include <map>

#include "journal/overlaps.hpp"

namespace slabio::detail {
namespace {

/// Each band costs a pass over all records.
constexpr std::size_t most_full_bands = 16;
constexpr std::size_t samples_a_band = 64;

/// The records of a variable that start from `begin` on and before `end`, along an axis.
struct Band {
    std::size_t axis = 0;
    std::size_t begin = 0;
    std::size_t end = SIZE_MAX;
    std::size_t records = 0;  ///< about
    std::size_t reach = 0;    ///< where the last of their written cells ends

    [[nodiscard]] bool has(const Record& record) const {
        const Shape& start = record.box.start;
        return start.empty() || (start[axis] >= begin && start[axis] < end);
    }
    [[nodiscard]] bool is_reached_by(const Record& record) const {
        return has(record) || (record.box.start[axis] < reach && end_of(record.box, axis) > begin);
    }
};

struct Census {
    std::size_t records = 0;
    std::vector<Shape> starts{};  ///< of a sample
};

/// Cuts along the axis on which the records start at the most places.
std::vector<Band> bands_for(const Census& census, std::size_t records_a_sample) {
    std::size_t axis = 0;
    std::map<std::size_t, std::size_t> places;
    for (std::size_t d = 0; !census.starts.empty() && d < census.starts[0].size(); ++d) {
        std::map<std::size_t, std::size_t> along;
        for (const Shape& start : census.starts) {
            ++along[start[d]];
        }
        if (along.size() > places.size()) {
            axis = d;
            places = std::move(along);
        }
    }
    std::vector<Band> bands{{.axis = axis}};
    for (const auto& [place, samples] : places) {
        if (bands.back().records >= samples_a_band * records_a_sample) {
            bands.back().end = place;
            bands.push_back({axis, place});
        }
        bands.back().records += samples * records_a_sample;
    }
    bands[0].records = bands.size() == 1 ? census.records : bands[0].records;
    return bands;
}

/// By variable.
std::map<std::size_t, std::vector<Band>> cut_into_bands(const ForEachRecord& for_each_record,
                                                        std::size_t band_records) {
    const std::size_t records_a_sample = divide_up(band_records, samples_a_band);
    std::map<std::size_t, Census> censuses;
    for_each_record([&](const Record& record) {
        if (Census& census = censuses[record.variable]; ++census.records % records_a_sample == 0) {
            census.starts.push_back(record.box.start);
        }
    });
    std::map<std::size_t, std::vector<Band>> bands;
    for (const auto& [variable, census] : censuses) {
        bands[variable] = bands_for(census, records_a_sample);
    }
    for_each_record([&](const Record& record) {
        for (Band& band : bands[record.variable]) {
            if (band.has(record) && record.kind != RecordKind::revoked && !record.box.start.empty()) {
                band.reach = std::max(band.reach, end_of(record.box, band.axis));
            }
        }
    });
    return bands;
}

}  // namespace

std::vector<Overlap> settle(const RecordedTable& table, const ForEachRecord& for_each_record,
                            const EntryReader::Visit& keep, std::size_t least_band_records) {
    std::size_t all_records = 0;
    for_each_record([&](const Record& /*record*/) { ++all_records; });
    const std::size_t band_records = std::max(least_band_records, all_records / most_full_bands);

    std::vector<Overlap> overlaps;
    std::map<std::size_t, Band> at_hand;  // by variable, since small ones share a pass
    std::size_t records_at_hand = 0;
    const auto make_pass = [&] {
        std::map<std::size_t, std::vector<Record>> unpacked;
        for_each_record([&](const Record& record) {
            if (const auto band = at_hand.find(record.variable);
                band != at_hand.end() && band->second.is_reached_by(record)) {
                unpacked[record.variable].push_back(record);
            }
        });
        for (const auto& [variable, band] : std::exchange(at_hand, {})) {
            const auto is_in_band = [&band = band](const Record& record) { return band.has(record); };
            std::ranges::for_each(
                without_overlaps(std::move(unpacked[variable]), table[variable].name, is_in_band, overlaps),
                keep);
        }
        records_at_hand = 0;
    };
    for (const auto& [variable, bands] : cut_into_bands(for_each_record, band_records)) {
        for (const Band& band : bands) {
            if (at_hand.contains(variable) || records_at_hand >= band_records) {
                make_pass();
            }
            at_hand[variable] = band;
            records_at_hand += band.records;
        }
    }
    make_pass();
    return overlaps;
}

}  // namespace slabio::detail
