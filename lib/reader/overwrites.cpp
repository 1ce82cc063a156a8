#include "reader/overwrites.hpp"

#include <array>

#include "support/checksum.hpp"

namespace slabio::detail {

std::uint64_t digest_of(Catalogue& records, std::size_t variable, const Box& box) {
    std::uint64_t digest = 0;
    records.for_each(variable, std::nullopt, [&](const Record& record) {
        if (overlap(record.box, box)) {
            const std::array<std::uint64_t, 4> fields{record.epoch, static_cast<std::uint64_t>(record.rank),
                                                      record.sequence, record.region().cells()};
            digest += checksum(std::as_bytes(std::span(fields)));
        }
    });
    return digest;
}

Overwrites::Records::Records(RecoveredFile& found)
    : table(found.stored.table), catalogue(table, std::move(*found.index).take_parts()) {
    for (const Summary& summary : found.stored.summaries) {
        written.emplace_back(summary.written);
    }
}

bool Overwrites::catch_up(bool anyway) {
    if (!watch_ || !(anyway || may_be_behind())) {
        return false;
    }
    records_.reset();
    const std::optional<std::filesystem::path> path = watch_->present_path();
    if (!path) {
        watch_.reset();
        return true;
    }
    RecoveredFile found = recover(*path, Sampling::skipped);
    watch_ = std::move(found.watch);
    watch_->ask_for_pause(false);
    if (found.index) {
        records_ = std::make_unique<Records>(found);
    } else {
        watch_.reset();  // Another program has it now, and may change it for ever.
    }
    return true;
}

std::optional<std::uint64_t> Overwrites::digest(std::size_t variable, const Box& box) {
    return written(variable) != nullptr ? std::optional(digest_of(records_->catalogue, variable, box))
                                        : std::nullopt;
}

const Coverage* Overwrites::written(std::size_t variable) const {
    return records_ && variable < records_->written.size() ? &records_->written[variable] : nullptr;
}

}  // namespace slabio::detail
