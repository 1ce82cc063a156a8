#pragma once

#include <array>
#include <string>
#include <utility>

#include "cli/picture.hpp"

namespace slabio::cli {

/// Puts a picture's finite magnitudes between 0 and 1: by their logarithms if they lie far apart.
class Scale {
public:
    explicit Scale(const Picture& picture);

    /// Whether it has no finite magnitude.
    [[nodiscard]] bool empty() const { return low_ > high_; }

    [[nodiscard]] bool is_one_value() const { return low_ == high_; }
    [[nodiscard]] double place_of(double magnitude) const;
    /// The magnitude at a place, in few digits.
    [[nodiscard]] std::string label_at(double place) const;
    [[nodiscard]] std::string caption() const;

private:
    double low_;
    double high_ = 0;
    bool logarithmic_ = false;
    bool has_lower_ = false;  ///< than `low_`
};

/// Red, green and blue for a place on a scale. It grows lighter all the way, so it also reads in grey.
std::array<int, 3> colour_at(double place);

/// How a patch is painted, apart from the marks for NaNs and missing cells.
enum class Shade { none, magnitude, infinite, unscanned, no_value };
Shade shade_of(const Patch& patch);
/// A legend lists these only if the picture has them.
inline constexpr std::array<std::pair<Shade, const char*>, 3> rare_shades{
    {{Shade::infinite, "has an infinity"},
     {Shade::unscanned, "no statistics"},
     {Shade::no_value, "only NaN or the fill value"}}};

inline constexpr Grid svg_grid{{240, 240}, true};
std::string as_svg(const Picture& picture);
/// Two characters a patch, with ANSI colours or without.
std::string as_text(const Picture& picture, bool in_colour);

}  // namespace slabio::cli
