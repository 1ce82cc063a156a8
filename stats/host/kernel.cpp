// Highway compiles this file once for each instruction set, by including it again.
#include "scan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "host/kernel.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace slabio::stats::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Number i of a sequence belongs to part i % parts, and so does lane i of every vector.

template <class T>
using Tag = hn::ScalableTag<KeyOf<T>>;
template <class T>
using Vector = hn::Vec<Tag<T>>;
template <class T>
using Lanes = std::array<KeyOf<T>, hn::MaxLanes(Tag<T>())>;

/// No more, so that a lane of 8 bits can count them.
constexpr std::size_t vectors_a_batch = 124;

/// Left to the processor's own prefetching, a scan waits for memory 15% longer than a bare read does.
constexpr std::size_t bytes_ahead = 8192;
constexpr std::size_t line_bytes = 64;

template <class T>
HWY_INLINE void prefetch(const std::byte* values, std::size_t vector, std::size_t count) {
    const std::size_t vector_bytes = hn::Lanes(Tag<T>()) * sizeof(T);
    for (std::size_t line = 0; line < count * vector_bytes; line += line_bytes) {
        hwy::Prefetch(values + vector * vector_bytes + bytes_ahead + line);
    }
}

template <class T>
HWY_INLINE Vector<T> load_bits(const std::byte* values, std::size_t vector) {
    const Tag<T> d;
    return hn::LoadU(d, reinterpret_cast<const KeyOf<T>*>(values) + vector * hn::Lanes(d));
}

template <class T>
HWY_INLINE Vector<T> keys_of(Vector<T> bits) {
    const Tag<T> d;
    if constexpr (std::is_floating_point_v<T>) {
        bits = hn::Xor(bits, hn::And(hn::BroadcastSignBit(bits), hn::Set(d, highest_key<T>)));
    } else if constexpr (std::is_unsigned_v<T>) {
        bits = hn::Xor(bits, hn::Set(d, lowest_key<T>));
    }
    return bits;
}

/// The lanes whose keys from `low` to `high` take in a NaN.
template <class T>
HWY_INLINE hn::Mask<Tag<T>> reach_nans(Vector<T> low, Vector<T> high) {
    const Tag<T> d;
    const auto infinity = hn::Set(d, infinity_key<T>);
    return std::is_floating_point_v<T> ? hn::Or(hn::Gt(high, infinity), hn::Lt(low, hn::Not(infinity)))
                                       : hn::FirstN(d, 0);
}

/// In all lanes: a key, or the nearest that a `T` has.
template <class T>
HWY_INLINE Vector<T> set_key(Key key) {
    return hn::Set(Tag<T>(), static_cast<KeyOf<T>>(std::clamp<Key>(key, lowest_key<T>, highest_key<T>)));
}

/// Whether no key from `low` to `high` is one to leave out.
template <class T>
HWY_INLINE bool is_plain(Vector<T> low, Vector<T> high, const Numbers& numbers) {
    const Tag<T> d;
    const auto misses = [&](Key first, Key last) HWY_ATTR {
        return hn::AllTrue(d, hn::Or(hn::Lt(high, set_key<T>(first)), hn::Gt(low, set_key<T>(last))));
    };
    bool plain = hn::AllFalse(d, reach_nans<T>(low, high)) &&
                 hn::AllFalse(d, hn::Or(hn::Lt(low, set_key<T>(numbers.valid.low)),
                                        hn::Gt(high, set_key<T>(numbers.valid.high)))) &&
                 (numbers.fill.empty() || misses(numbers.fill.low, numbers.fill.high));
    for (const Key key : numbers.missing) {
        plain = plain && misses(key, key);
    }
    return plain;
}

/// The extremes of all keys in a multiple of four vectors.
template <class T>
HWY_INLINE void span_all(const std::byte* values, std::size_t vectors, Vector<T>& low, Vector<T>& high) {
    for (std::size_t i = 0; i < vectors; i += 4) {
        prefetch<T>(values, i, 4);
        const auto a = keys_of<T>(load_bits<T>(values, i));
        const auto b = keys_of<T>(load_bits<T>(values, i + 1));
        const auto c = keys_of<T>(load_bits<T>(values, i + 2));
        const auto e = keys_of<T>(load_bits<T>(values, i + 3));
        low = hn::Min(low, hn::Min(hn::Min(a, b), hn::Min(c, e)));
        high = hn::Max(high, hn::Max(hn::Max(a, b), hn::Max(c, e)));
    }
}

/// The extremes without what is left out. Takes that off the counts, and tells whether it met any.
template <class T, bool MoreThanFill>
HWY_INLINE bool span_sifted(const std::byte* values, std::size_t vectors, const Numbers& numbers,
                            Vector<T>& low, Vector<T>& high, Tallies& tallies) {
    const Tag<T> d;
    // Without the sign, both zeros are the fill value. With no bits at all, nothing is.
    const Keys& fills = numbers.fill;
    const auto telling = hn::Set(d, fills.empty() ? 0 : fills.low < fills.high ? highest_key<T> : -1);
    const auto fill = hn::Set(d, fills.empty() ? 1 : flipped<T>(static_cast<KeyOf<T>>(fills.high)));
    const auto least_valid = set_key<T>(numbers.valid.low);
    const auto most_valid = set_key<T>(numbers.valid.high);
    auto outs = hn::Zero(d);
    auto nans = hn::Zero(d);
    for (std::size_t i = 0; i < vectors; ++i) {
        prefetch<T>(values, i, 1);
        const auto bits = load_bits<T>(values, i);
        auto out = hn::Eq(hn::And(bits, telling), fill);
        if constexpr (std::is_floating_point_v<T>) {
            const auto nan = hn::Gt(hn::And(bits, hn::Set(d, highest_key<T>)), hn::Set(d, infinity_key<T>));
            out = hn::Or(out, nan);
            nans = hn::Sub(nans, hn::VecFromMask(d, nan));
        }
        const auto keys = keys_of<T>(bits);
        if constexpr (MoreThanFill) {
            out = hn::Or(out, hn::Or(hn::Lt(keys, least_valid), hn::Gt(keys, most_valid)));
            for (const Key key : numbers.missing) {
                out = hn::Or(out, hn::Eq(keys, hn::Set(d, static_cast<KeyOf<T>>(key))));
            }
        }
        outs = hn::Sub(outs, hn::VecFromMask(d, out));
        low = hn::Min(low, hn::IfThenElse(out, hn::Set(d, highest_key<T>), keys));
        high = hn::Max(high, hn::IfThenElse(out, hn::Set(d, lowest_key<T>), keys));
    }
    if (hn::AllTrue(d, hn::Eq(outs, hn::Zero(d)))) {
        return false;
    }
    Lanes<T> out_counts{};
    Lanes<T> nan_counts{};
    hn::StoreU(outs, d, out_counts.data());
    hn::StoreU(nans, d, nan_counts.data());
    for (std::size_t part = 0; part < numbers.parts; ++part) {
        Tally tally = tallies[part];
        for (std::size_t lane = part; lane < hn::Lanes(d); lane += numbers.parts) {
            tally.count -= static_cast<std::uint8_t>(out_counts[lane]);
            tally.nans += static_cast<std::uint8_t>(nan_counts[lane]);
        }
        tallies[part] = tally;
    }
    return true;
}

/// Most data has nothing to leave out, which a batch's bare extremes show. Only a batch where they do not is
/// sifted, from the cache, and so are those that follow until one is plain again.
template <class T>
Tallies tally_vectors(const Numbers& numbers, const std::byte* values, std::size_t vectors) {
    const Tag<T> d;
    const std::size_t lanes = hn::Lanes(d);
    Tallies tallies;
    auto least = hn::Set(d, highest_key<T>);
    auto most = hn::Set(d, lowest_key<T>);
    bool sifts = false;
    for (std::size_t left = vectors; left > 0;) {
        const std::size_t batch = left < 4 ? left : std::min(vectors_a_batch, left / 4 * 4);
        auto low = hn::Set(d, highest_key<T>);
        auto high = hn::Set(d, lowest_key<T>);
        if (!sifts && batch >= 4) {
            span_all<T>(values, batch, low, high);
        }
        if (sifts || batch < 4 || !is_plain<T>(low, high, numbers)) {
            low = hn::Set(d, highest_key<T>);
            high = hn::Set(d, lowest_key<T>);
            const bool met_any = numbers.has_more_than_fill()
                                     ? span_sifted<T, true>(values, batch, numbers, low, high, tallies)
                                     : span_sifted<T, false>(values, batch, numbers, low, high, tallies);
            sifts = met_any || !is_plain<T>(low, high, numbers);
        }
        least = hn::Min(least, low);
        most = hn::Max(most, high);
        values += batch * lanes * sizeof(T);
        left -= batch;
    }

    Lanes<T> lows{};
    Lanes<T> highs{};
    hn::StoreU(least, d, lows.data());
    hn::StoreU(most, d, highs.data());
    for (std::size_t part = 0; part < numbers.parts; ++part) {
        Tally tally = tallies[part];
        tally.count += vectors * lanes / numbers.parts;
        for (std::size_t lane = part; tally.count > 0 && lane < lanes; lane += numbers.parts) {
            tally.least = std::min<Key>(tally.least, lows[lane]);
            tally.most = std::max<Key>(tally.most, highs[lane]);
        }
        tallies[part] = tally;
    }
    return tallies;
}

template <class T>
Tallies scan_as(const Numbers& numbers, const std::byte* values, std::size_t bytes) {
    const std::size_t lanes = hn::Lanes(Tag<T>());
    const std::size_t vectors = lanes < numbers.parts ? 0 : bytes / sizeof(T) / lanes;
    Tallies tallies = vectors > 0 ? tally_vectors<T>(numbers, values, vectors) : Tallies();
    for (std::size_t i = vectors * lanes; i < bytes / sizeof(T); ++i) {
        const auto key = key_at<T>(values + i * sizeof(T));
        const bool nan = is_nan_key<T>(key);
        tallies[i & (numbers.parts - 1)].add(
            {key, key, nan || numbers.leaves_out(key) ? 0U : 1U, nan ? 1U : 0U});
    }
    return tallies;
}

Tallies scan_any(const Numbers& numbers, const std::byte* values, std::size_t bytes) {
    return visit_kind(numbers.kind, []<class T>(T) { return &scan_as<T>; })(numbers, values, bytes);
}

}  // namespace slabio::stats::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slabio::stats {

HWY_EXPORT(scan_any);

Tallies scan(const Numbers& numbers, const std::byte* values, std::size_t bytes) {
    return HWY_DYNAMIC_DISPATCH(scan_any)(numbers, values, bytes);
}

}  // namespace slabio::stats
#endif
