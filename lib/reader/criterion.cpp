#include "reader/criterion.hpp"

#include <cmath>
#include <numeric>

#include "stats/host/scan.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

/// A search scans this many cells at once, and looks at single ones only where their range can match.
constexpr std::size_t cells_at_once = 256;

long double exactly(const Number& number) {
    return std::visit([](auto value) { return static_cast<long double>(value); }, number);
}

std::optional<long double> bound_of(const std::optional<Number>& bound) {
    if (bound && std::isnan(to_double(*bound))) {
        fail(ErrorCode::invalid_argument, "NaN is no bound; ask for NaNs by themselves");
    }
    return bound ? std::optional(exactly(*bound)) : std::nullopt;
}

/// Of keys where `holds` is true at the end `near`, and changes once at most: the last from there where it
/// is.
template <class Holds>
stats::Key farthest(stats::Key near, stats::Key far, Holds holds) {
    while (near != far) {
        const stats::Key middle = std::midpoint(far, near);  // It rounds towards `far`.
        if (holds(middle)) {
            near = middle;
        } else {
            far = far > near ? middle - 1 : middle + 1;
        }
    }
    return near;
}

/// The least and the greatest absolute value in a range.
std::pair<long double, long double> magnitudes_in(const Range& range) {
    const long double low = exactly(range.min);
    const long double high = exactly(range.max);
    return {std::max({low, -high, 0.0L}), std::max(-low, high)};
}

}  // namespace

Criterion::Criterion(const ValueRange& range, const stats::Numbers& numbers)
    : numbers_(numbers),
      above_(bound_of(range.above)),
      below_(bound_of(range.below)),
      nan_(range.nan),
      part_(range.part) {
    if (!above_ && !below_ && !nan_) {
        fail(ErrorCode::invalid_argument, "there is nothing to look for: give a bound, or ask for NaNs");
    }
    if (above_ && below_ && *above_ >= *below_) {
        fail(ErrorCode::invalid_argument, "no value is both above {} and below {}", to_double(*range.above),
             to_double(*range.below));
    }
    if (part_ == Part::imag && numbers.parts == 1) {
        fail(ErrorCode::invalid_argument, "its values are real, and have no imaginary part");
    }
    const stats::Keys all = stats::visit_kind(numbers.kind, []<class T>(T) {
        return std::is_floating_point_v<T> ? stats::Keys{~stats::infinity_key<T>, stats::infinity_key<T>}
                                           : stats::Keys{stats::lowest_key<T>, stats::highest_key<T>};
    });
    const auto is_above = [&](stats::Key key) {
        return !above_ || exactly(number_of(numbers.kind, key)) > *above_;
    };
    const auto is_below = [&](stats::Key key) {
        return !below_ || exactly(number_of(numbers.kind, key)) < *below_;
    };
    if ((above_ || below_) && is_above(all.high) && is_below(all.low)) {
        wanted_ = {farthest(all.high, all.low, is_above), farthest(all.low, all.high, is_below)};
    }
}

bool Criterion::looks_at(std::size_t part) const {
    return part < numbers_.parts && part_ != (part == 0 ? Part::imag : Part::real);
}

bool Criterion::overlaps(Exact low, Exact high) const {
    return (above_ || below_) && (!above_ || high > *above_) && (!below_ || low < *below_);
}

bool Criterion::magnitude_may_match(const Range& real, const Range& imag) const {
    if (real.count == 0 || (numbers_.parts == 2 && imag.count == 0)) {
        return false;
    }
    const auto [low, high] = magnitudes_in(real);
    if (numbers_.parts == 1) {
        return overlaps(low, high);
    }
    constexpr Exact slack = 1e-15L;  // `hypot` may round either way
    const auto [imag_low, imag_high] = magnitudes_in(imag);
    return overlaps(std::hypot(low, imag_low) * (1 - slack), std::hypot(high, imag_high) * (1 + slack));
}

bool Criterion::may_match(const Range& real, const Range& imag) const {
    const auto allows = [&](const Range& range) {
        return (nan_ && range.nan_count > 0) || (part_ != Part::magnitude && range.count > 0 &&
                                                 overlaps(exactly(range.min), exactly(range.max)));
    };
    return (looks_at(0) && allows(real)) || (looks_at(1) && allows(imag)) ||
           (part_ == Part::magnitude && magnitude_may_match(real, imag));
}

template <class T>
bool Criterion::matches(const Cell& cell) const {
    bool has_magnitude = part_ == Part::magnitude;
    for (std::size_t part = 0; part < numbers_.parts; ++part) {
        const bool is_nan = stats::is_nan_key<T>(cell[part]);
        const bool is_value = !is_nan && !numbers_.leaves_out(cell[part]);
        if (looks_at(part) &&
            (is_nan ? nan_ : is_value && part_ != Part::magnitude && wanted_.has(cell[part]))) {
            return true;
        }
        has_magnitude = has_magnitude && is_value;
    }
    if (!has_magnitude) {
        return false;
    }
    const Exact real = exactly(number_of(numbers_.kind, cell[0]));
    const Exact magnitude =
        numbers_.parts == 1 ? std::abs(real) : std::hypot(real, exactly(number_of(numbers_.kind, cell[1])));
    return overlaps(magnitude, magnitude);
}

void Criterion::search(const std::byte* values, std::size_t count,
                       const std::function<void(std::size_t, const Cell&)>& found) const {
    stats::visit_kind(numbers_.kind, [&]<class T>(T) {
        const std::size_t cell_bytes = numbers_.parts * sizeof(T);
        for (std::size_t first = 0; first < count; first += cells_at_once) {
            const std::size_t end = std::min(count, first + cells_at_once);
            if (end - first >= cells_at_once / 4) {
                const Ranges ranges =
                    ranges_of(numbers_.kind,
                              stats::scan(numbers_, values + first * cell_bytes, (end - first) * cell_bytes));
                if (!may_match(ranges[0], ranges[1])) {
                    continue;
                }
            }
            for (std::size_t i = first; i < end; ++i) {
                const std::byte* place = values + i * cell_bytes;
                const Cell cell{stats::key_at<T>(place), stats::key_at<T>(place + cell_bytes - sizeof(T))};
                if (matches<T>(cell)) {
                    found(i, cell);
                }
            }
        }
    });
}

}  // namespace slabio::detail
