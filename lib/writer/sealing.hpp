#pragma once

#include <map>
#include <vector>

#include <slabio/writer.hpp>

#include "formats/backend.hpp"
#include "writer/opening.hpp"
#include "writer/variable_table.hpp"

namespace slabio::detail {

/// What every rank learns once all records are together.
struct Outcome {
    CloseReport report;
    /// For each variable whose other cells are to be filled: those that were written.
    std::map<std::size_t, std::vector<Region>> to_fill;
};

Bytes encode(const Outcome& outcome, const RecordedTable& table);
Outcome decode_outcome(ByteSpan bytes, const RecordedTable& table);

/// Rank 0's part in closing a file.
class Sealing {
public:
    /// The index has all ranks' records by now, and has found these `overlaps`. The file has these
    /// `lengths`, and is to keep those of the `variables`.
    Sealing(const RootState& root, const VariableTable& variables, const StoredLengths& lengths,
            std::vector<Overlap> overlaps);

    [[nodiscard]] const Outcome& outcome() const { return outcome_; }
    /// Of filling; empty if there is none.
    [[nodiscard]] const std::string& warning() const { return warning_; }

    /// Once the data is durable and no rank has the file open: moves the records into it and marks it closed,
    /// and only then removes the journal.
    void seal(const Opening& opening, const Hints& hints) const;

private:
    const RootState& root_;
    std::string warning_;
    Outcome outcome_;
    RangeAttributes ranges_;
    std::vector<Amendment::Cut> cuts_;
    Bytes summary_;  ///< of the records
};

}  // namespace slabio::detail
