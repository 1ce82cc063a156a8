#pragma once

#include <cmath>
#include <deque>
#include <limits>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "../tally.hpp"

namespace slabio::stats::test {

/// The twelve types, in the order of `slabio::Type`.
inline std::vector<Numbers> every_type() {
    std::vector<Numbers> types;
    for (int kind = 0; kind <= static_cast<int>(Kind::float64); ++kind) {
        types.push_back({static_cast<Kind>(kind)});
    }
    types.push_back({Kind::float32, 2});
    types.push_back({Kind::float64, 2});
    return types;
}

template <class T>
struct Rules {
    std::vector<T> missing{};
    std::optional<T> least{};
    std::optional<T> most{};

    [[nodiscard]] bool leave_out(T value) const {
        return std::count(missing.begin(), missing.end(), value) > 0 || (least && value < *least) ||
               (most && value > *most);
    }

    [[nodiscard]] Numbers applied_to(Numbers numbers) const {
        if (least) {
            numbers.leave_out_below(&*least);
        }
        if (most) {
            numbers.leave_out_above(&*most);
        }
        for (const T& value : missing) {
            numbers.leave_out(&value);
        }
        return numbers;
    }
};

/// What a scan must find, by comparing the numbers themselves.
template <class T>
Tallies plain_loop(const std::vector<T>& values, std::size_t parts, const Rules<T>& rules) {
    const auto before = [](T a, T b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); };
    Tallies tallies;
    for (std::size_t part = 0; part < parts; ++part) {
        Tally& tally = tallies.at(part);
        T least{};
        T most{};
        for (std::size_t i = part; i < values.size(); i += parts) {
            if (std::isnan(values[i])) {
                ++tally.nans;
            } else if (!rules.leave_out(values[i])) {
                least = tally.count == 0 || before(values[i], least) ? values[i] : least;
                most = tally.count++ == 0 || before(most, values[i]) ? values[i] : most;
            }
        }
        if (tally.count > 0) {
            tally = {key_at<T>(&least), key_at<T>(&most), tally.count, tally.nans};
        }
    }
    return tallies;
}

struct Sample {
    Numbers numbers;
    std::vector<std::byte> bytes;
    Tallies expected;
};

/// Numbers with awkward ones among them: rarely, often or only those, and in some stretches or everywhere.
template <class T>
Sample sample_of(const Numbers& type, std::size_t cells, std::mt19937_64& dice) {
    using Limits = std::numeric_limits<T>;
    std::deque<T> awkward{Limits::lowest(), Limits::max(), T{0}, T{1}, T{40}};
    if constexpr (std::is_floating_point_v<T>) {
        awkward.insert(awkward.end(), {-T{0}, Limits::denorm_min(), -Limits::denorm_min(), Limits::min(),
                                       Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN(),
                                       -Limits::quiet_NaN(), Limits::signaling_NaN()});
    } else {
        awkward.push_back(static_cast<T>(Limits::lowest() + 1));
        awkward.push_back(static_cast<T>(Limits::max() - 1));
        awkward.push_back(static_cast<T>(Limits::max() / 2 + 1));
    }
    std::shuffle(awkward.begin(), awkward.end(), dice);
    awkward.resize(1 + dice() % 4);
    const auto some_value = [&] {
        return dice() % 4 > 0 ? awkward[dice() % awkward.size()] : static_cast<T>(20 + dice() % 20);
    };
    Rules<T> rules;
    for (std::size_t left = dice() % 2 == 0 ? dice() % 2 : dice() % 5; left > 0; --left) {
        rules.missing.push_back(some_value());
    }
    for (std::optional<T>* bound : {&rules.least, &rules.most}) {
        *bound = dice() % 5 == 0 ? std::optional(some_value()) : std::nullopt;
    }

    const std::size_t one_in = std::array<std::size_t, 4>{1, 3, 200, cells + 1}.at(dice() % 4);
    const std::size_t stretch = dice() % 2 == 0 ? 5000 : SIZE_MAX;
    const long lowest = std::is_signed_v<T> ? static_cast<long>(dice() % 3) * 60 - 110 : 10;
    std::vector<T> values(cells * type.parts);
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::uint64_t draw = dice();
        values[i] = i / stretch % 3 == 0 && draw % one_in == 0
                        ? awkward[(draw >> 32U) % awkward.size()]
                        : static_cast<T>(lowest + static_cast<long>(draw % 101));
    }
    const auto* first = reinterpret_cast<const std::byte*>(values.data());
    return {rules.applied_to(type),
            {first, first + values.size() * sizeof(T)},
            plain_loop(values, type.parts, rules)};
}

inline Sample draw_sample(const Numbers& type, std::size_t cells, std::mt19937_64& dice) {
    return visit_kind(type.kind, [&](auto zero) { return sample_of<decltype(zero)>(type, cells, dice); });
}

inline std::string to_text(const Tallies& tallies) {
    std::string text;
    for (const Tally& tally : tallies) {
        text += "{keys " + std::to_string(tally.least) + " to " + std::to_string(tally.most) + ", " +
                std::to_string(tally.count) + " numbers, " + std::to_string(tally.nans) + " NaN}";
    }
    return text;
}

}  // namespace slabio::stats::test
