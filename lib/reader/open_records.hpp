#pragma once

#include <map>
#include <set>
#include <vector>

#include "reader/recovered_file.hpp"

namespace slabio::detail {

/// The part of recovery that only an open file needs. Its journal may know of steps, rows and chunks that its
/// metadata lacks, and may hold values.
class OpenRecords {
public:
    /// Adds the records of logged values to the `ledger`, and gives `found` its `journaled` values, which are
    /// empty so far. `found` has its contents. Unless it `is_intact`, another program has cut the file, and
    /// only places before `declared_end` still hold.
    OpenRecords(Ledger& ledger, RecoveredFile& found, JournalContents& journal,
                std::shared_ptr<PosixFile> journal_file, const FileImage& image, bool is_intact);

    /// The lengths that the records need, where the file has these.
    [[nodiscard]] StoredLengths extended(StoredLengths lengths) const;
    /// Once the records are settled. Finds each one's values, and gives the revocations of those that are
    /// nowhere, or in rows that do not count.
    [[nodiscard]] std::vector<Record> locate_values(const StoredLengths& in_file);
    /// After that: as in `StepCount`.
    [[nodiscard]] const std::map<std::size_t, std::size_t>& counted_rows() const { return counted_rows_; }
    /// Those that checkpoints count, and those after them whose cells are all written. `stored` has its
    /// summaries.
    [[nodiscard]] std::size_t ended_steps(const Stored& stored) const;

private:
    /// Whether the file has bytes where the journal places the record's chunk; nothing if only its metadata
    /// can tell.
    [[nodiscard]] std::optional<bool> find_place(const Record& record, const VariableDefinition& variable);
    void count_rows(const StoredLengths& in_file);

    RecoveredFile& found_;
    std::size_t file_bytes_;
    bool is_intact_;
    AddressMap places_;
    StepCount count_;
    bool repeats_steps_ = false;
    std::set<AppendedRows> appended_;
    std::map<std::size_t, std::size_t> reached_;  ///< by growing variable: the rows that have records
    std::map<std::size_t, StoredForm> forms_;     ///< of the variables that have places
    std::map<std::pair<std::size_t, std::size_t>, bool> is_entered_;  ///< by variable and chunk
    std::map<std::size_t, std::size_t> counted_rows_;
};

}  // namespace slabio::detail
