#include "reader/overwrites.hpp"

#include <array>

#include "support/checksum.hpp"

namespace slabio::detail {

Overwrites::Records::Records(RecoveredFile& found)
    : table(found.stored.table), catalogue(table, std::move(*found.index).take_parts().take()) {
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
    journaled_ = std::move(found.journaled);
    watch_->ask_for_pause(false);
    if (found.index) {
        records_ = std::make_unique<Records>(found);
    } else {
        watch_.reset();  // Another program has it now, and may change it for ever.
    }
    return true;
}

std::optional<std::uint64_t> Overwrites::digest(std::size_t variable, const Box& box) {
    if (written(variable) == nullptr) {
        return std::nullopt;
    }
    std::uint64_t digest = 0;
    records_->catalogue.for_each(variable, std::nullopt, [&](const Record& record) {
        if (overlap(record.box, box)) {
            const std::array<std::uint64_t, 4> fields{record.epoch, static_cast<std::uint64_t>(record.rank),
                                                      record.sequence, record.region().cells()};
            digest += checksum(std::as_bytes(std::span(fields)));
        }
    });
    return digest;
}

bool Overwrites::has_changed(const Record& record) {
    bool has_changed = written(record.variable) != nullptr;
    if (has_changed) {
        records_->catalogue.for_each(record.variable, std::nullopt, [&](const Record& now) {
            has_changed =
                has_changed && !(now.epoch == record.epoch && now.rank == record.rank &&
                                 now.sequence == record.sequence && now.region() == record.region());
        });
    }
    return has_changed;
}

const CellSet* Overwrites::written(std::size_t variable) const {
    return records_ && variable < records_->written.size() ? &records_->written[variable] : nullptr;
}

}  // namespace slabio::detail
