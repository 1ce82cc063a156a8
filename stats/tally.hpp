#pragma once

#include <algorithm>
#include <array>
#include <cstring>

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

/// What a scan looks at.
struct Numbers {
    Kind kind = Kind::float32;
    std::size_t parts = 1;  ///< 2: complex, with the real and the imaginary part in turn
    Keys fill{};            ///< one key or, for a fill value of zero, those of −0 and +0

    /// `fill_value` is null, or one number of the kind.
    static Numbers of(Kind kind, std::size_t parts, const void* fill_value = nullptr) {
        Numbers numbers{kind, parts};
        visit_kind(kind, [&](auto zero) {
            using T = decltype(zero);
            if (fill_value != nullptr && !is_nan_key<T>(key_at<T>(fill_value))) {
                const Key key = key_at<T>(fill_value);  // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
                const Keys zeros{-1, 0};
                numbers.fill = std::is_floating_point_v<T> && zeros.has(key) ? zeros : Keys{key, key};
            }
        });
        return numbers;
    }

    [[nodiscard]] std::size_t cell_bytes() const {
        return parts * visit_kind(kind, [](auto zero) { return sizeof zero; });
    }
};

/// What was seen of the real or of the imaginary parts.
struct Tally {
    Key least = INT64_MAX;
    Key most = INT64_MIN;
    std::uint64_t count = 0;  ///< of the numbers between those: all but NaNs and the fill value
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
