// A program may run with denormals flushed to zero, so nothing here compares or converts one.
#include "journal/ranges.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "schema/conventions.hpp"
#include "schema/fill_value.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {

namespace {

/// Whether one number comes before another of its type, with −0 before +0.
bool is_before(const Number& a, const Number& b) {
    const double* x = std::get_if<double>(&a);
    const double* y = std::get_if<double>(&b);
    return x != nullptr && y != nullptr ? stats::key_at<double>(x) < stats::key_at<double>(y) : a < b;
}

}  // namespace

void merge(Range& range, const Range& other) {
    if (other.count > 0) {
        range.min = range.count == 0 ? other.min : std::min(range.min, other.min, is_before);
        range.max = range.count == 0 ? other.max : std::max(range.max, other.max, is_before);
    }
    range.count += other.count;
    range.nan_count += other.nan_count;
}

void merge(Ranges& ranges, const Ranges& other) {
    merge(ranges[0], other[0]);
    merge(ranges[1], other[1]);
}

stats::Numbers numbers_of(const VariableDefinition& variable, ByteSpan own_fill) {
    static_assert(static_cast<int>(Type::float64) == static_cast<int>(stats::Kind::float64));
    Type part = variable.type == Type::character ? Type::uint8 : part_type(variable.type);
    part = is_declared_unsigned(variable) ? unsigned_type(part) : part;
    stats::Numbers numbers{static_cast<stats::Kind>(part), is_complex(variable.type) ? 2U : 1U};
    const Masking masking = masking_of(variable, own_fill);
    if (masking.valid_min) {
        numbers.leave_out_below(masking.valid_min->bytes().data());
    }
    if (masking.valid_max) {
        numbers.leave_out_above(masking.valid_max->bytes().data());
    }
    for (const AttributeValue& value : masking.values) {
        numbers.leave_out(value.bytes().data());
    }
    return numbers;
}

Number number_of(stats::Kind kind, stats::Key key) {
    return stats::visit_kind(kind, [&]<class T>(T) -> Number {
        const auto bits = stats::flipped<T>(static_cast<stats::KeyOf<T>>(key));
        if constexpr (std::is_same_v<T, float>) {
            if ((bits & stats::infinity_key<T>) == 0) {
                return std::copysign((bits & stats::highest_key<T>)*0x1p-149, bits < 0 ? -1.0 : 1.0);
            }
        }
        return static_cast<Wide<T>>(std::bit_cast<T>(bits));
    });
}

Ranges ranges_of(stats::Kind kind, const stats::Tallies& tallies) {
    const auto range_of = [&](const stats::Tally& tally) {
        return tally.count == 0 ? Range{.nan_count = tally.nans}
                                : Range{number_of(kind, tally.least), number_of(kind, tally.most),
                                        tally.count, tally.nans};
    };
    return {range_of(tallies[0]), range_of(tallies[1])};
}

}  // namespace slabio::detail
