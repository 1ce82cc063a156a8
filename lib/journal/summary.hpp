#pragma once

#include <cstddef>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/statistics.hpp>

#include "geometry/cell_set.hpp"
#include "geometry/tiling.hpp"
#include "journal/record.hpp"

namespace slabio::detail {

/// What one variable's settled records add up to. Cells outside a declared triangle count nowhere.
struct Summary {
    std::vector<Region> written;  ///< merged where possible
    std::size_t written_cells = 0;
    std::size_t wanted_cells = 0;
    Statistics stats;

    [[nodiscard]] bool complete() const { return written_cells == wanted_cells; }
    /// With those outside the triangle.
    [[nodiscard]] std::size_t all_written_cells() const;
};

/// Whether a variable with steps has so many, and so tiny ones, that a closed file keeps one record for many.
inline bool is_series(const AnyVariable& variable) {
    constexpr std::size_t least_steps = 256;
    const std::size_t bytes = without_first(variable.shape).cells() * size_of(variable.type);
    return variable.shape[0] >= least_steps && bytes > 0 && bytes <= tiny_step_bytes;
}

/// Adds up the statistics of records, and knows how far they hold.
class StatisticsSum {
public:
    /// `cells` of the record count. It `has_more` if others were scanned with them.
    void add(const Record& record, std::size_t cells, bool has_more = false);
    /// The other's records come after its own.
    void add(const StatisticsSum& other);
    [[nodiscard]] Statistics statistics() const;

private:
    enum class Blur : std::uint8_t { none, overwritten, several_steps };

    Ranges ranges_{};
    bool scanned_ = false;
    Blur blur_ = Blur::none;
    std::optional<RecordKind> unscanned_;
};

/// What records of one variable add up to, if none revokes or overlaps another. It travels between ranks as
/// it is.
struct RecordSum {
    std::size_t cells = 0;  ///< in the triangle
    StatisticsSum statistics{};

    void add(const Record& record, Triangle triangle);
    RecordSum& operator+=(const RecordSum& later);
};

/// Adds up one variable's records as they come, and keeps none of them.
class Tally {
public:
    explicit Tally(Triangle triangle) : triangle_(triangle) {}

    /// If it `is_summed`, it is also in a sum that is added.
    void add(const Record& record, bool is_summed = false);
    void add(const RecordSum& sum) { sum_ += sum; }
    /// Unites what was added. False if a record revokes or overlaps another, so that the sums mean nothing.
    bool unite(Unions& unions);
    /// After `unite`.
    [[nodiscard]] Summary summary(const Shape& shape) const;

private:
    Triangle triangle_;
    CellSet written_;
    std::optional<std::size_t> written_cells_ = 0;  ///< nothing until it is united again
    std::size_t cells_ = 0;                         ///< of all records
    bool may_be_settled_ = true;
    RecordSum sum_;
};

}  // namespace slabio::detail
