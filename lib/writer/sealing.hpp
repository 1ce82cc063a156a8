#pragma once

#include <map>
#include <vector>

#include <slabio/writer.hpp>

#include "formats/backend.hpp"
#include "writer/opening.hpp"
#include "writer/variable_table.hpp"

namespace slabio::detail {

Bytes encode(const CloseReport& report);
CloseReport decode_report(ByteSpan bytes);

/// Rank 0's part in closing a file.
class Sealing {
public:
    /// The index has all ranks' records by now, and has found these `overlaps`. The file has these
    /// `lengths`, and is to keep those of the `variables`.
    Sealing(const RootState& root, const VariableTable& variables, const StoredLengths& lengths,
            std::vector<Overlap> overlaps, const std::vector<ChunkRun>& unused_rooms);

    [[nodiscard]] const CloseReport& report() const { return report_; }

    /// Once the data is durable and no rank has the file open: moves the records into it and marks it closed,
    /// and only then removes the journal.
    void seal(const Opening& opening, const Hints& hints) const;

private:
    const RootState& root_;
    CloseReport report_;
    RangeAttributes ranges_;
    std::vector<Amendment::Cut> cuts_;
    Bytes summary_;  ///< of the records
};

}  // namespace slabio::detail
