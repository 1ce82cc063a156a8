#include "writer/sealing.hpp"

#include <algorithm>

#include "journal/stored.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t overlaps_listed = 100;

/// Nothing unless the range is exact: the attribute has no way to say otherwise.
std::optional<AttributeValue> range_attribute_of(const Statistics& stats, const OpenVariable& variable) {
    if (stats.quality != StatsQuality::exact || stats.real.count == 0) {
        return std::nullopt;
    }
    return actual_range(stats.real, variable.type, variable.packing);
}

}  // namespace

Sealing::Sealing(const RootState& root, const VariableTable& variables, std::vector<Overlap> overlaps)
    : root_(root) {
    const IndexBuilder& index = *root.index;
    CloseReport& report = report_;
    report.overlaps = std::move(overlaps);
    report.overlap_count = report.overlaps.size();
    std::stable_partition(report.overlaps.begin(), report.overlaps.end(),
                          [](auto& each) { return !each.same_values; });
    report.overlaps.resize(std::min(report.overlap_count, overlaps_listed));

    report.complete = true;
    Stored stored{.steps = index.counted_steps(),
                  .counted_rows = index.counted_rows(),
                  .table = index.ledger().table,
                  .next_epoch = index.next_epoch()};
    Outlines outlines;
    for (std::size_t i = 0; i < variables.size(); ++i) {
        const OpenVariable& variable = variables[i];
        const Shape& shape = variable.shape;
        const Summary& summary = stored.summaries.emplace_back(index.summary(i, shape));
        outlines.emplace_back(shape, variable.triangle);
        report.complete = report.complete && summary.complete();
        if (variable.wants_range && index.ledger().table[i].owns_range) {
            ranges_.emplace_back(variable.name, range_attribute_of(summary.stats, variable));
        }
    }
    summary_ = encode_summary(stored, outlines);
}

void Sealing::seal(const Opening& opening, Amendment amendment, const Hints& hints) const {
    amendment.index = index_of(root_.index->ledger(), opening.destination.id, summary_);
    for (const RecordedVariable& variable : opening.table) {
        if (variable.is_late && !variable.dimensions) {
            amendment.late_variables.push_back(variable.name);
        }
    }
    amend_file(opening.format, root_.file, amendment, hints);
}

}  // namespace slabio::detail
