#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "cli/drawing.hpp"

namespace slabio::cli {
namespace {

constexpr double plot_side = 480;
constexpr double least_side = 60;
constexpr double line_height = 18;
constexpr double letter_width = 7;
constexpr double left_margin = 90;
constexpr double bar_height = 150;

constexpr std::string_view style = R"svg(<style>
text{font:12px sans-serif;fill:#222}.title{font-size:16px;font-weight:bold}
.missing{fill:url(#hatch)}.nan{fill:url(#cross);stroke:#e0182d;stroke-width:1.5}
.infinite{fill:#e85fd0}.unscanned{fill:#9a9a9a}.no-value{fill:#e9e2d0}.frame{fill:none;stroke:#555}
</style>
<pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<path d="M3 0V6" stroke="#fff" stroke-width="3"/><path d="M3 0V6" stroke="#777"/></pattern>
<pattern id="cross" width="5" height="5" patternUnits="userSpaceOnUse" patternTransform="rotate(45)">
<path d="M2.5 0V5M0 2.5H5" stroke="#e0182d" stroke-width="1.5"/></pattern>
)svg";

std::string escaped(const std::string& text) {
    std::string result;
    for (const char each : text) {
        result += each == '<' || each == '>' || each == '&' ? fmt::format("&#{};", int{each})
                                                            : std::string(1, each);
    }
    return result;
}

std::string hex_at(double place) {
    return fmt::format("#{:02x}", fmt::join(colour_at(place), ""));
}

class Svg {
public:
    explicit Svg(const Picture& picture)
        : picture_(picture),
          scale_(picture),
          top_(44 + line_height * static_cast<double>(picture.notes.size())) {
        const double longest = std::max(length(0), length(1));
        for (std::size_t axis = 0; axis < 2; ++axis) {
            sides_.at(axis) = std::max(least_side, std::round(plot_side * length(axis) / longest));
        }
    }

    std::string text() {
        write(16, 26, R"( class="title")", picture_.title);
        for (std::size_t i = 0; i < picture_.notes.size(); ++i) {
            write(16, 46 + line_height * static_cast<double>(i), "", picture_.notes[i]);
        }
        draw_patches();
        draw_axes();
        draw_legend();
        return fmt::format(
            R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}">)"
            "\n<title>{2}</title>\n{3}"
            R"(<rect width="100%" height="100%" fill="#fff"/>)"
            "\n{4}</svg>\n",
            width_ + 16, height_ + 16, escaped(picture_.title), style, body_);
    }

private:
    [[nodiscard]] double length(std::size_t axis) const {
        return static_cast<double>(picture_.edges.at(axis).back() - picture_.edges.at(axis).front());
    }

    /// Where an index lies on the page.
    [[nodiscard]] double place_of(std::size_t axis, std::size_t index) const {
        const double along =
            static_cast<double>(index) - static_cast<double>(picture_.edges.at(axis).front());
        return (axis == 0 ? top_ : left_margin) + sides_.at(axis) * along / length(axis);
    }

    void write(double x, double y, std::string_view attributes, const std::string& words) {
        body_ += fmt::format("<text x=\"{:g}\" y=\"{:g}\"{}>{}</text>\n", x, y, attributes, escaped(words));
        width_ = std::max(width_, x + letter_width * static_cast<double>(words.size()));
        height_ = std::max(height_, y);
    }

    void rectangle(double x, double y, double width, double height, std::string_view paint) {
        body_ += fmt::format("<rect x=\"{:.5g}\" y=\"{:.5g}\" width=\"{:.5g}\" height=\"{:.5g}\" {}/>\n", x,
                             y, width, height, paint);
        height_ = std::max(height_, y + height);
    }

    [[nodiscard]] std::string paint_of(const Patch& patch) const {
        constexpr std::array classes{"", "", "infinite", "unscanned", "no-value"};
        const Shade shade = shade_of(patch);
        if (shade == Shade::magnitude) {
            return fmt::format("fill=\"{}\"", hex_at(scale_.place_of(*patch.magnitude)));
        }
        return shade == Shade::none
                   ? ""
                   : fmt::format("class=\"{}\"", classes.at(static_cast<std::size_t>(shade)));
    }

    /// Joins the patches of a row that have the same paint, and leaves out those with none.
    void draw_layer(const std::function<std::string(const Patch&)>& paint_of) {
        for (std::size_t row = 0; row < picture_.rows(); ++row) {
            const double y = place_of(0, picture_.edges[0][row]);
            for (std::size_t begin = 0, end = 0; begin < picture_.columns(); begin = end) {
                const std::string paint = paint_of(picture_.at(row, begin));
                while (++end < picture_.columns() && paint_of(picture_.at(row, end)) == paint) {
                }
                const double x = place_of(1, picture_.edges[1][begin]);
                if (!paint.empty()) {
                    rectangle(x, y, place_of(1, picture_.edges[1][end]) - x,
                              place_of(0, picture_.edges[0][row + 1]) - y, paint);
                }
            }
        }
    }

    void draw_patches() {
        const bool clips = picture_.triangle != Triangle::none;
        if (clips) {
            // The edge runs along the outer corners of the diagonal's cells.
            const bool lower = picture_.triangle == Triangle::lower;
            const std::size_t far = std::max(picture_.edges[0].back(), picture_.edges[1].back());
            const auto corner = [&](std::size_t along, std::size_t across) {
                return fmt::format("{:.5g},{:.5g}", place_of(1, lower ? across : along),
                                   place_of(0, lower ? along : across));
            };
            body_ += fmt::format("<clipPath id=\"triangle\"><polygon points=\"{} {} {} {}\"/></clipPath>\n",
                                 corner(0, 0), corner(0, 1), corner(far, far + 1), corner(far, 0));
        }
        body_ += fmt::format("<g id=\"map\"{}>\n<g shape-rendering=\"crispEdges\">\n",
                             clips ? " clip-path=\"url(#triangle)\"" : "");
        draw_layer([&](const Patch& patch) { return paint_of(patch); });
        body_ += "</g>\n";
        draw_layer([](const Patch& patch) { return patch.missing > 0 ? R"(class="missing")" : ""; });
        draw_layer([](const Patch& patch) { return patch.has_nan ? R"(class="nan")" : ""; });
        body_ += "</g>\n";
    }

    void draw_axes() {
        rectangle(left_margin, top_, sides_[1], sides_[0], R"(class="frame")");
        const double bottom = top_ + sides_[0];
        constexpr std::string_view at_end = R"( text-anchor="end")";
        if (!picture_.axis_names[0].empty()) {
            write(left_margin - 6, top_ + 10, at_end, std::to_string(picture_.edges[0].front()));
            write(left_margin - 6, bottom, at_end, std::to_string(picture_.edges[0].back()));
            const double middle = top_ + sides_[0] / 2;
            write(24, middle,
                  fmt::format(R"svg( text-anchor="middle" transform="rotate(-90 24 {:g})")svg", middle),
                  picture_.axis_names[0]);
        }
        if (!picture_.axis_names[1].empty()) {
            write(left_margin, bottom + 16, "", std::to_string(picture_.edges[1].front()));
            write(left_margin + sides_[1], bottom + 16, at_end, std::to_string(picture_.edges[1].back()));
            write(left_margin + sides_[1] / 2, bottom + 32, R"( text-anchor="middle")",
                  picture_.axis_names[1]);
        }
    }

    void draw_legend() {
        const double x = left_margin + sides_[1] + 28;
        double y = top_;
        const auto entry = [&](const std::string& paint, const std::string& words) {
            rectangle(x, y, 16, 16, paint);
            rectangle(x, y, 16, 16, R"(class="frame")");
            write(x + 24, y + 12, "", words);
            y += 24;
        };
        body_ += "<g id=\"legend\">\n";
        if (!scale_.empty()) {
            write(x, y + 10, "", scale_.caption());
            y += 22;
        }
        if (scale_.is_one_value()) {
            entry(fmt::format("fill=\"{}\"", hex_at(0.5)), scale_.label_at(1));
        } else if (!scale_.empty()) {
            body_ += R"(<linearGradient id="scale" x2="0" y1="1" y2="0">)";
            for (const double place : {0.0, 0.25, 0.5, 0.75, 1.0}) {
                body_ += fmt::format(R"(<stop offset="{}" stop-color="{}"/>)", place, hex_at(place));
            }
            body_ += "</linearGradient>\n";
            rectangle(x, y, 16, bar_height, R"svg(fill="url(#scale)")svg");
            for (const double place : {0.0, 0.25, 0.5, 0.75, 1.0}) {
                write(x + 24, y + bar_height * (1 - place) + 4, "", scale_.label_at(place));
            }
            y += bar_height + 24;
        }
        entry(R"(class="missing")", "missing");
        entry(R"(class="nan")", "has NaN");
        for (const auto& [shade, words] : rare_shades) {
            const auto found = std::ranges::find(picture_.patches, shade, shade_of);
            if (found != picture_.patches.end()) {
                entry(paint_of(*found), words);
            }
        }
        body_ += "</g>\n";
    }

    const Picture& picture_;
    Scale scale_;
    double top_;
    std::array<double, 2> sides_{};
    std::string body_;
    double width_ = 0;
    double height_ = 0;
};

}  // namespace

std::string as_svg(const Picture& picture) {
    return Svg(picture).text();
}

}  // namespace slabio::cli
