#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "keys.hpp"

namespace slabio::stats {

/// The key of the `T` at `bytes`, which need not be aligned.
template <class T>
KeyOf<T> key_at(const void* bytes) {
    KeyOf<T> bits = 0;
    std::memcpy(&bits, bytes, sizeof bits);
    return flipped<T>(bits);
}

/// The keys from `low` to `high`; none by default.
struct Keys {
    Key low = 1;
    Key high = 0;

    [[nodiscard]] SLABIO_ANYWHERE bool empty() const { return low > high; }
    [[nodiscard]] SLABIO_ANYWHERE bool has(Key key) const { return low <= key && key <= high; }
};

/// Whether any of `keys` is not `valid`, or is among the `missing`.
SLABIO_ANYWHERE inline bool reaches_masked(Keys keys, Keys valid, const Key* missing, std::size_t count) {
    bool reaches = keys.low < valid.low || keys.high > valid.high;
    for (std::size_t i = 0; i < count; ++i) {
        reaches = reaches || keys.has(missing[i]);
    }
    return reaches;
}

/// What a scan looks at.
struct Numbers {
    Kind kind = Kind::float32;
    std::size_t parts = 1;  ///< 2: complex, with the real and the imaginary part in turn
    // What is left out, beside NaNs.
    Keys fill{};                       ///< one key or, for a fill value of zero, those of −0 and +0
    Keys valid{INT64_MIN, INT64_MAX};  ///< all beyond these
    std::vector<Key> missing{};        ///< further single keys

    /// `fill_value` is null, or one number of the kind.
    static Numbers of(Kind kind, std::size_t parts, const void* fill_value = nullptr) {
        Numbers numbers{kind, parts};
        if (fill_value != nullptr) {
            numbers.leave_out(fill_value);
        }
        return numbers;
    }

    /// The keys of all that equals a number of the kind: two for a float's zero, and none for a NaN.
    [[nodiscard]] Keys keys_equal_to(const void* value) const {
        return visit_kind(kind, [&](auto zero) {
            using T = decltype(zero);
            const Key key = key_at<T>(value);  // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
            const Keys zeros{-1, 0};
            if (is_nan_key<T>(key)) {
                return Keys{};
            }
            return std::is_floating_point_v<T> && zeros.has(key) ? zeros : Keys{key, key};
        });
    }

    // These take one number of the kind. Bounds come first, since they spare the scan the values beyond them.
    void leave_out_below(const void* value) {
        const Keys keys = keys_equal_to(value);
        valid.low = keys.empty() ? valid.low : keys.low;
    }
    void leave_out_above(const void* value) {
        const Keys keys = keys_equal_to(value);
        valid.high = keys.empty() ? valid.high : keys.high;
    }
    void leave_out(const void* value) {
        const Keys keys = keys_equal_to(value);
        if (keys.empty() || leaves_out(keys.low)) {
            return;
        }
        if (fill.empty()) {
            fill = keys;
            return;
        }
        missing.push_back(keys.low);
        if (keys.high != keys.low) {
            missing.push_back(keys.high);
        }
    }

    [[nodiscard]] bool has_more_than_fill() const {
        return valid.low != INT64_MIN || valid.high != INT64_MAX || !missing.empty();
    }
    /// Whether it leaves out any of these keys, for a reason other than `fill`.
    [[nodiscard]] bool leaves_out_more_of(Keys keys) const {
        return reaches_masked(keys, valid, missing.data(), missing.size());
    }
    [[nodiscard]] bool leaves_out(Key key) const { return fill.has(key) || leaves_out_more_of({key, key}); }

    [[nodiscard]] std::size_t cell_bytes() const {
        return parts * visit_kind(kind, [](auto zero) { return sizeof zero; });
    }
};

/// What was seen of the real or of the imaginary parts.
struct Tally {
    Key least = INT64_MAX;
    Key most = INT64_MIN;
    std::uint64_t count = 0;  ///< of the numbers between those: all but NaNs and what is left out
    std::uint64_t nans = 0;

    void add(const Tally& other) {
        if (other.count > 0) {
            least = std::min(least, other.least);
            most = std::max(most, other.most);
        }
        count += other.count;
        nans += other.nans;
    }

    friend bool operator==(const Tally& a, const Tally& b) {
        return a.least == b.least && a.most == b.most && a.count == b.count && a.nans == b.nans;
    }
};

/// A real type uses only the first.
using Tallies = std::array<Tally, 2>;

inline void add(Tallies& tallies, const Tallies& others) {
    tallies[0].add(others[0]);
    tallies[1].add(others[1]);
}

}  // namespace slabio::stats
