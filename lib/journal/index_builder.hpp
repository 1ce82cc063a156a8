#pragma once

#include <optional>
#include <vector>

#include <slabio/writer.hpp>

#include "journal/definitions.hpp"
#include "journal/entries.hpp"
#include "journal/summary.hpp"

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

    using TriangleOf = std::function<Triangle(std::size_t variable)>;
    void define(const Definitions& definitions, const TriangleOf& triangle_of = {});
    /// Takes more entries, of a file that has these `lengths`. Throws if they do not fit the table.
    /// `sums`, by variable, are of their records, and spare it that work.
    void add(Spool parts, const StoredLengths& lengths, std::span<const RecordSum> sums = {});
    /// Leaves only what still holds of the records. Returns the places where two ranks wrote in one epoch.
    std::vector<Overlap> resolve_overlaps();

    // These are for after `resolve_overlaps`.

    /// Puts `others`, which name the same cells, in the place of the records that it `drops`.
    void replace(const std::function<bool(const Record&)>& drops, std::span<const Record> others);
    /// Leaves no settled record whose box reaches beyond these lengths. None has a cell there.
    void trim(const StoredLengths& lengths);
    /// For a closed file, whose metadata names all its chunks and has the lengths that count: leaves out all
    /// entries but the records, the number of `steps`, and the `rooms` of chunks that it lacks.
    void keep_only_records(std::size_t steps, const std::vector<ChunkRun>& rooms);
    /// Adds records of a later epoch than all others, and resolves the overlaps again.
    void correct(std::span<const Record> records);
    void for_each(const EntryReader::Visit& visit) const;
    [[nodiscard]] const Ledger& ledger() const { return ledger_; }
    [[nodiscard]] Spool take_parts() && { return std::move(ledger_.parts); }
    [[nodiscard]] Summary summary(std::size_t variable, const Shape& shape) const {
        return tallies_[variable].summary(shape);
    }
    /// Those that count, and later ones that have written cells.
    [[nodiscard]] std::size_t steps() const { return std::max(counted_steps(), written_steps_); }
    [[nodiscard]] std::size_t counted_steps() const { return entries_->steps().steps; }
    /// Up to the last that has a written cell.
    [[nodiscard]] std::size_t written_steps() const { return written_steps_; }
    /// As the entries have them, until `resolve_overlaps`.
    [[nodiscard]] const AddressMap& places() const { return entries_->places(); }
    /// As in `StepCount`.
    [[nodiscard]] const std::map<std::size_t, std::size_t>& counted_rows() const {
        return entries_->steps().rows;
    }

    /// Later than every record, revocations included.
    [[nodiscard]] std::uint64_t next_epoch() const { return next_epoch_; }
    /// The records of written cells that named steps or rows which the file lacks. They do not count.
    [[nodiscard]] const std::vector<Record>& beyond_file() const { return beyond_file_; }

private:
    void start_anew(Spool parts);
    [[nodiscard]] std::size_t rows_in_file(std::size_t variable) const {
        return lengths_.shape_of(ledger_.table, variable)[0];
    }
    [[nodiscard]] bool is_beyond_file(const Record& record) const;
    /// `pour` hands its argument the records that are to stay.
    void rewrite(const std::function<void(const EntryReader::Visit&)>& pour);
    [[nodiscard]] std::vector<Overlap> settle_variables(const std::vector<bool>& unsettled,
                                                        const EntryReader::Visit& keep) const;

    Ledger ledger_;
    std::vector<std::optional<Triangle>> triangles_;
    std::optional<EntryReader> entries_;
    std::vector<Tally> tallies_;
    std::vector<bool> unsettled_;
    Unions unions_;
    StoredLengths lengths_;
    std::size_t written_steps_ = 0;
    std::map<std::size_t, std::size_t> box_ends_;  ///< by variable that grows, along that dimension
    std::uint64_t next_epoch_ = 0;
    std::vector<Record> beyond_file_;
};

}  // namespace slabio::detail
