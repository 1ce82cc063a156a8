#pragma once

#include <map>
#include <vector>

#include <slabio/writer.hpp>

#include "formats/backend.hpp"
#include "support/message.hpp"
#include "writer/opening.hpp"
#include "writer/variable_table.hpp"

namespace slabio::detail {

template <>
inline constexpr auto members_of<Overlap> = std::tuple(&Overlap::variable, &Overlap::box, &Overlap::rank,
                                                       &Overlap::other_rank, &Overlap::same_values);
template <>
inline constexpr auto members_of<CloseReport> = std::tuple(&CloseReport::complete,
                                                           &CloseReport::overlap_count,
                                                           &CloseReport::overlaps);

/// Rank 0's part in closing a file.
class Sealing {
public:
    /// The index has all ranks' records by now, and has found these `overlaps`.
    Sealing(const RootState& root, const VariableTable& variables, std::vector<Overlap> overlaps);

    [[nodiscard]] const CloseReport& report() const { return report_; }
    [[nodiscard]] const RangeAttributes& ranges() const { return ranges_; }

    /// Once the data is durable and no rank has the file open: moves the records into it, with the
    /// `amendment`.
    void seal(const Opening& opening, Amendment amendment, const Hints& hints) const;

private:
    const RootState& root_;
    CloseReport report_;
    RangeAttributes ranges_;
    Bytes summary_;  ///< of the records
};

}  // namespace slabio::detail
