#include "cli/drawing.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace slabio::cli {

Scale::Scale(const Picture& picture) : low_(INFINITY) {
    double least_above_zero = INFINITY;
    for (const Patch& patch : picture.patches) {
        if (shade_of(patch) == Shade::magnitude) {
            low_ = std::min(low_, *patch.magnitude);
            high_ = std::max(high_, *patch.magnitude);
            least_above_zero = std::min(least_above_zero, *patch.magnitude > 0 ? *patch.magnitude : INFINITY);
        }
    }
    logarithmic_ = high_ / 100 > least_above_zero;
    if (logarithmic_) {
        const double floor = std::max(least_above_zero, high_ * 1e-12);
        has_lower_ = std::exchange(low_, floor) < floor;
    }
}

double Scale::place_of(double magnitude) const {
    if (magnitude <= low_) {
        return is_one_value() ? 0.5 : 0;
    }
    return logarithmic_ ? std::log(magnitude / low_) / std::log(high_ / low_)
                        : (magnitude - low_) / (high_ - low_);
}

std::string Scale::label_at(double place) const {
    const double magnitude =
        logarithmic_ ? low_ * std::pow(high_ / low_, place) : std::lerp(low_, high_, place);
    // Enough digits to tell the ends apart.
    const double closeness = is_one_value() ? 1 : high_ / (high_ - low_);
    const int digits = std::min(17, 3 + static_cast<int>(std::log10(closeness)));
    return fmt::format("{}{:.{}g}", place == 0 && has_lower_ ? "≤ " : "", magnitude, digits);
}

std::string Scale::caption() const {
    return fmt::format("greatest magnitude in a block{}", logarithmic_ ? ", log scale" : "");
}

std::array<int, 3> colour_at(double place) {
    constexpr std::array<std::array<double, 3>, 5> stops{
        {{40, 28, 90}, {45, 90, 150}, {35, 150, 145}, {120, 200, 90}, {250, 230, 70}}};
    const double along = std::clamp(place, 0.0, 1.0) * (stops.size() - 1);
    const std::size_t stop = std::min(static_cast<std::size_t>(along), stops.size() - 2);
    std::array<int, 3> colour{};
    for (std::size_t i = 0; i < colour.size(); ++i) {
        colour.at(i) = static_cast<int>(std::lround(
            std::lerp(stops.at(stop).at(i), stops.at(stop + 1).at(i), along - static_cast<double>(stop))));
    }
    return colour;
}

// Where a block has no statistics, the greatest magnitude of the others is not the patch's.
Shade shade_of(const Patch& patch) {
    if (!patch.is_written() || patch.is_unscanned) {
        return patch.is_written() ? Shade::unscanned : Shade::none;
    }
    if (!patch.magnitude) {
        return Shade::no_value;
    }
    return std::isinf(*patch.magnitude) ? Shade::infinite : Shade::magnitude;
}

}  // namespace slabio::cli
