#include "workload.hpp"

#include <limits>

namespace slabio::stats::bench {
namespace {

constexpr int gap = 50;

template <class T>
Tallies make_as(const Workload& workload, std::byte* values, std::size_t bytes) {
    const T least = 0;
    const T most = 101;
    Tallies tallies;
    const std::size_t count = bytes / sizeof(T);
    std::uint64_t state = 1;
    for (std::size_t i = 0; i < count; ++i) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const auto draw = static_cast<int>((state >> 32U) * 100 >> 32U) + 1;
        const bool is_extreme = i < workload.parts || i >= count - workload.parts;
        const bool may_be_gap = workload.has_gaps && !is_extreme;
        const bool is_fill = may_be_gap && draw % 5 == 0;
        const bool is_nan = may_be_gap && draw % 5 == 1 && std::is_floating_point_v<T>;
        T value = static_cast<T>(is_fill ? gap : draw);
        value = is_nan ? std::numeric_limits<T>::quiet_NaN() : value;
        if (is_extreme) {
            value = i < workload.parts ? least : most;
        }
        std::memcpy(values + i * sizeof(T), &value, sizeof(T));
        Tally& tally = tallies[i & (workload.parts - 1)];
        tally.count += is_fill || is_nan ? 0 : 1;
        tally.nans += is_nan ? 1 : 0;
    }
    for (std::size_t part = 0; part < workload.parts; ++part) {
        tallies.at(part) = {key_at<T>(&least), key_at<T>(&most), tallies.at(part).count,
                            tallies.at(part).nans};
    }
    return tallies;
}

}  // namespace

Numbers Workload::numbers() const {
    return visit_kind(kind, [&](auto zero) {
        using T = decltype(zero);
        const auto number = [](int value) {
            return std::array<T, 8>{static_cast<T>(value)};
        };  // room for any kind
        Numbers numbers{kind, parts};
        if (has_gaps || sizeof(T) > 1) {
            numbers.leave_out(number(has_gaps ? gap : 120).data());
        }
        if (has_masks) {
            numbers.leave_out_below(number(0).data());
            numbers.leave_out_above(number(125).data());
            numbers.leave_out(number(110).data());
        }
        return numbers;
    });
}

Tallies Workload::make(std::byte* values, std::size_t bytes) const {
    return visit_kind(kind, [&](auto zero) { return make_as<decltype(zero)>(*this, values, bytes); });
}

std::vector<Workload> workloads() {
    return {{"int8", Kind::int8},
            {"uint8", Kind::uint8},
            {"int16", Kind::int16},
            {"uint16", Kind::uint16},
            {"int32", Kind::int32},
            {"uint32", Kind::uint32},
            {"int64", Kind::int64},
            {"uint64", Kind::uint64},
            {"float32", Kind::float32},
            {"float64", Kind::float64},
            {"complex64", Kind::float32, 2},
            {"complex128", Kind::float64, 2},
            {"uint8-gaps", Kind::uint8, 1, true},
            {"int16-gaps", Kind::int16, 1, true},
            {"float32-gaps", Kind::float32, 1, true},
            {"float64-gaps", Kind::float64, 1, true},
            {"float32-masks", Kind::float32, 1, false, true},
            {"float32-gaps-masks", Kind::float32, 1, true, true}};
}

}  // namespace slabio::stats::bench
