// Highway compiles this file once for each instruction set, by including it again.
#include "stats/kernel.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <type_traits>

#include "support/visit_type.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/kernel.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace slabio::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Floats are compared as integer keys that sort as they do, with −0 below +0. Unlike the floating-point
// instructions, that gives one result on every processor, whether or not it flushes denormals.
template <class T>
using Key = std::conditional_t<std::is_floating_point_v<T>, hwy::MakeSigned<T>, T>;

/// Turns a float's bits into its key, and back.
template <class T>
Key<T> flipped(Key<T> bits) {
    if constexpr (std::is_floating_point_v<T>) {
        return bits < 0 ? bits ^ std::numeric_limits<Key<T>>::max() : bits;
    }
    return bits;
}

/// What has been seen of the real or of the imaginary parts.
template <class T>
struct Tally {
    Key<T> least = std::numeric_limits<Key<T>>::max();
    Key<T> most = std::numeric_limits<Key<T>>::min();
    std::size_t left_out = 0;
    std::size_t nans = 0;

    void widen(Key<T> low, Key<T> high) {
        least = std::min(least, low);
        most = std::max(most, high);
    }

    void add(T value, const T* fill) {
        const bool nan = std::is_floating_point_v<T> && std::isnan(static_cast<double>(value));
        if (nan || (fill != nullptr && value == *fill)) {
            ++left_out;
            nans += nan ? 1 : 0;
        } else {
            const Key<T> key = flipped<T>(std::bit_cast<Key<T>>(value));
            widen(key, key);
        }
    }

    [[nodiscard]] Range range(std::size_t seen) const {
        const auto number = [](Key<T> key) {
            return static_cast<Wide<T>>(std::bit_cast<T>(flipped<T>(key)));
        };
        if (seen == left_out) {
            return {{}, {}, 0, nans};
        }
        return {number(least), number(most), seen - left_out, nans};
    }
};

/// Tallies as many of `count` numbers as fill whole vectors, and returns how many those are.
/// Number i belongs to part i % parts, and so does lane i of every vector.
template <class T>
std::size_t tally_vectors(const std::byte* values, std::size_t count, std::size_t parts, const T* fill,
                          std::array<Tally<T>, 2>& tallies) {
    const hn::ScalableTag<T> d;
    const hn::Rebind<Key<T>, decltype(d)> dk;
    const hn::RebindToUnsigned<decltype(d)> du;
    const std::size_t lanes = hn::Lanes(d);
    if (lanes % parts != 0) {
        return 0;
    }
    const auto highest = hn::Set(dk, std::numeric_limits<Key<T>>::max());
    const auto lowest = hn::Set(dk, std::numeric_limits<Key<T>>::min());
    const auto fills = hn::Set(d, fill != nullptr ? *fill : T{});
    const auto has_fill = hn::FirstN(d, fill != nullptr ? lanes : 0);
    const auto odd = hn::And(hn::Iota(du, 0), hn::Set(du, static_cast<hwy::MakeUnsigned<T>>(parts - 1)));
    const auto imaginary = hn::RebindMask(d, hn::Not(hn::Eq(odd, hn::Zero(du))));

    auto least = highest;
    auto most = lowest;
    std::size_t done = 0;
    for (; done + lanes <= count; done += lanes) {
        const auto value = hn::LoadU(d, reinterpret_cast<const T*>(values + done * sizeof(T)));
        auto key = hn::BitCast(dk, value);
        auto nan = hn::FirstN(d, 0);
        if constexpr (std::is_floating_point_v<T>) {
            key = hn::Xor(key, hn::And(hn::BroadcastSignBit(key), highest));
            nan = hn::Not(hn::Eq(value, value));
        }
        const auto out = hn::Or(nan, hn::And(has_fill, hn::Eq(value, fills)));
        if (HWY_LIKELY(hn::AllFalse(d, out))) {
            least = hn::Min(least, key);
            most = hn::Max(most, key);
            continue;
        }
        least = hn::Min(least, hn::IfThenElse(hn::RebindMask(dk, out), highest, key));
        most = hn::Max(most, hn::IfThenElse(hn::RebindMask(dk, out), lowest, key));
        tallies[0].left_out += hn::CountTrue(d, hn::AndNot(imaginary, out));
        tallies[1].left_out += hn::CountTrue(d, hn::And(imaginary, out));
        tallies[0].nans += hn::CountTrue(d, hn::AndNot(imaginary, nan));
        tallies[1].nans += hn::CountTrue(d, hn::And(imaginary, nan));
    }

    std::array<Key<T>, hn::MaxLanes(decltype(dk){})> lows{};
    std::array<Key<T>, hn::MaxLanes(decltype(dk){})> highs{};
    hn::StoreU(least, dk, lows.data());
    hn::StoreU(most, dk, highs.data());
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        tallies[lane & (parts - 1)].widen(lows[lane], highs[lane]);
    }
    return done;
}

template <class T>
Ranges scan_as(const std::byte* values, std::size_t count, std::size_t parts, const std::byte* fill_bytes) {
    const T fill_value = fill_bytes != nullptr ? load<T>(fill_bytes) : T{};
    const T* fill = fill_bytes != nullptr ? &fill_value : nullptr;
    std::array<Tally<T>, 2> tallies;
    for (std::size_t i = tally_vectors(values, count * parts, parts, fill, tallies); i < count * parts; ++i) {
        tallies[i & (parts - 1)].add(load<T>(values + i * sizeof(T)), fill);
    }
    return {tallies[0].range(count), tallies[1].range(parts == 2 ? count : 0)};
}

Ranges scan_any(Type type, const std::byte* values, std::size_t count, const std::byte* fill) {
    const auto scan_type = visit_part(type, []<class T>(T) { return &scan_as<T>; });
    return scan_type(values, count, is_complex(type) ? 2 : 1, fill);
}

}  // namespace slabio::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slabio::detail {

HWY_EXPORT(scan_any);

Ranges scan_on_this_thread(Type type, const std::byte* values, std::size_t count, const std::byte* fill) {
    return HWY_DYNAMIC_DISPATCH(scan_any)(type, values, count, fill);
}

}  // namespace slabio::detail
#endif
