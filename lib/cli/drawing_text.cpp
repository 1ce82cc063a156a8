#include <fmt/format.h>

#include <algorithm>

#include "cli/drawing.hpp"

namespace slabio::cli {
namespace {

constexpr std::array<std::string_view, 5> levels{"·", "░", "▒", "▓", "█"};
/// By `Shade`.
constexpr std::array<std::string_view, 5> shade_letters{" ", "", "I", "?", "_"};

class Pen {
public:
    explicit Pen(bool in_colour) : in_colour_(in_colour) {}

    [[nodiscard]] std::string level(double place) const {
        const std::size_t step = std::min(levels.size() - 1, static_cast<std::size_t>(place * levels.size()));
        // The cube of 256-colour terminals, without its darkest corner.
        const auto [red, green, blue] = colour_at(0.2 + 0.8 * place);
        const auto sixth = [](int value) { return std::max(0, (value - 35) / 40); };
        return painted(levels.at(step), 16 + 36 * sixth(red) + 6 * sixth(green) + sixth(blue));
    }

    [[nodiscard]] std::string nan() const { return painted("N", 196); }

private:
    [[nodiscard]] std::string painted(std::string_view text, int colour) const {
        return in_colour_ ? fmt::format("\x1b[38;5;{}m{}\x1b[0m", colour, text) : std::string(text);
    }

    bool in_colour_;
};

std::string letters_of(const Patch& patch, const Scale& scale, const Pen& pen) {
    const Shade shade = shade_of(patch);
    if (shade == Shade::none && patch.missing > 0) {
        return "//";
    }
    const std::string letter = shade == Shade::magnitude
                                   ? pen.level(scale.place_of(*patch.magnitude))
                                   : std::string(shade_letters.at(static_cast<std::size_t>(shade)));
    return fmt::format("{}{}", patch.has_nan ? pen.nan() : letter, patch.missing > 0 ? "/" : letter);
}

std::string legend_of(const Picture& picture, const Scale& scale, const Pen& pen) {
    std::string text = scale.empty() ? "" : scale.caption() + ":\n";
    if (scale.is_one_value()) {
        text += fmt::format("  {} {}\n", pen.level(0.5), scale.label_at(1));
    } else if (!scale.empty()) {
        text += fmt::format("  {}", scale.label_at(0));
        for (std::size_t step = 1; step <= levels.size(); ++step) {
            const double place = static_cast<double>(step) / levels.size();
            text += fmt::format(" {0}{0} {1}", pen.level(place - 0.5 / levels.size()), scale.label_at(place));
        }
        text += "\n";
    }
    text += fmt::format("  / missing   {} has NaN", pen.nan());
    for (const auto& [shade, words] : rare_shades) {
        if (std::ranges::count(picture.patches, shade, shade_of) > 0) {
            text += fmt::format("   {} {}", shade_letters.at(static_cast<std::size_t>(shade)), words);
        }
    }
    return text + "\n";
}

}  // namespace

std::string as_text(const Picture& picture, bool in_colour) {
    const Scale scale(picture);
    const Pen pen(in_colour);
    std::string text = picture.title + "\n";
    for (const std::string& note : picture.notes) {
        text += note + "\n";
    }
    for (std::size_t axis = 0; axis < 2; ++axis) {
        if (!picture.axis_names.at(axis).empty()) {
            text += fmt::format("{}: {} from {} to {}\n", axis == 0 ? "down" : "across",
                                picture.axis_names.at(axis), picture.edges.at(axis).front(),
                                picture.edges.at(axis).back());
        }
    }
    text += "\n";
    const std::size_t margin = std::to_string(picture.edges[0].back()).size();
    for (std::size_t row = 0; row < picture.rows(); ++row) {
        const bool labelled = row % 4 == 0 && !picture.axis_names[0].empty();
        text += fmt::format("{:>{}} |", labelled ? std::to_string(picture.edges[0][row]) : "", margin);
        for (std::size_t column = 0; column < picture.columns(); ++column) {
            text += letters_of(picture.at(row, column), scale, pen);
        }
        text += "|\n";
    }
    return text + "\n" + legend_of(picture, scale, pen);
}

}  // namespace slabio::cli
