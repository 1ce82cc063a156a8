#pragma once

#include <functional>
#include <vector>

#include <slabio/writer.hpp>

#include "journal/entries.hpp"

namespace slabio::detail {

/// Visits some records, the same ones each time.
using ForEachRecord = std::function<void(const EntryReader::Visit&)>;

/// Hands `keep` what `without_overlaps` leaves of the records, and returns the overlaps. It unpacks them a
/// *band* of a variable at a time: about `least_band_records` or a sixteenth of all, and those that reach
/// into it.
std::vector<Overlap> settle(const RecordedTable& table, const ForEachRecord& for_each_record,
                            const EntryReader::Visit& keep, std::size_t least_band_records = 16384);

}  // namespace slabio::detail
