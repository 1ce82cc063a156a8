#pragma once

#include <optional>
#include <vector>

#include <slabio/writer.hpp>

#include "progress/entries.hpp"
#include "progress/summary.hpp"

namespace slabio::detail {

/// A file's records, and what they add up to. They stay encoded, in a spool: only those of a variable with
/// revocations or overlaps are ever unpacked, a band at a time.
class IndexBuilder {
public:
    /// `triangles` is by the table's variables. The records of one that has none are kept, but not counted.
    IndexBuilder(RecordedTable table, std::string fingerprint, std::vector<std::optional<Triangle>> triangles,
                 const MakeScratch& make_scratch = {});
    IndexBuilder(const IndexBuilder&) = delete;
    IndexBuilder& operator=(const IndexBuilder&) = delete;
    ~IndexBuilder() = default;

    /// Takes more entries, of a file that has `stored_steps`. Throws if they do not fit the table.
    /// `sums`, by variable, are of their records, and spare it that work.
    void add(Spool parts, std::size_t stored_steps, std::span<const RecordSum> sums = {});
    /// Leaves only what still holds of the records. Returns the places where two ranks wrote in one epoch.
    std::vector<Overlap> resolve_overlaps();

    // These five are for after `resolve_overlaps`.
    void for_each(const EntryReader::Visit& visit) const;
    [[nodiscard]] const Ledger& ledger() const { return ledger_; }
    [[nodiscard]] Spool take_parts() && { return std::move(ledger_.parts); }
    [[nodiscard]] Summary summary(std::size_t variable, const Shape& shape) const {
        return tallies_[variable].summary(shape);
    }
    /// The latest count. A new step is counted only at the next collective checkpoint, and independent ones
    /// may come first, so later steps with written cells count too.
    [[nodiscard]] std::size_t steps() const { return std::max(entries_->steps().steps, written_steps_); }

    /// Later than every record, revocations included.
    [[nodiscard]] std::uint64_t next_epoch() const { return next_epoch_; }
    /// Whether records named steps that the file lacks. They do not count.
    [[nodiscard]] bool had_steps_beyond_file() const { return beyond_file_; }

private:
    void start_anew(Spool parts);
    [[nodiscard]] bool is_beyond_file(const Record& record) const;
    std::vector<Overlap> rewrite(const std::vector<bool>& unsettled);

    Ledger ledger_;
    std::vector<std::optional<Triangle>> triangles_;
    std::optional<EntryReader> entries_;
    std::vector<Tally> tallies_;
    std::vector<bool> unsettled_;
    Unions unions_;
    std::size_t stored_steps_ = 0;
    std::size_t written_steps_ = 0;
    std::uint64_t next_epoch_ = 0;
    bool beyond_file_ = false;
};

}  // namespace slabio::detail
