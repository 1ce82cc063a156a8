#include "cli/picture.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <set>

#include "cli/numbers.hpp"
#include "geometry/triangle.hpp"
#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio::cli {
namespace {

using detail::end_of;
using detail::fail;
using detail::printable;

std::size_t axis_named(const VariableDefinition& variable, const std::string& name) {
    const auto& names = variable.dimensions;
    for (std::size_t d = 0; d < names.size(); ++d) {
        if (std::ranges::count(names, name) == 0 ? std::to_string(d) == name
                                                 : names[d] == name && std::ranges::count(names, name) == 1) {
            return d;
        }
    }
    fail(ErrorCode::invalid_argument,
         R"("{}" is not one of the dimensions of "{}" ({}); give a name, or a number from 0)", name,
         variable.name, fmt::join(names, ", "));
}

std::optional<double> magnitude_of(const Statistics& stats) {
    std::optional<double> most;
    for (const Range& range : {stats.real, stats.imag}) {
        if (range.count > 0) {
            most =
                std::max({most.value_or(0), std::abs(to_double(range.min)), std::abs(to_double(range.max))});
        }
    }
    return most;
}

/// Collects the places where boxes begin and end along an axis, while they are few.
class Cuts {
public:
    Cuts(const Framing& framing, std::size_t axis, const Grid& grid)
        : d_(framing.axes.at(axis)),
          length_(d_ ? framing.box.count[*d_] : 1),
          first_(d_ ? framing.box.start[*d_] : 0),
          most_(std::min(length_, grid.most.at(axis))),
          even_(!grid.follows_blocks),
          cuts_{first_, first_ + length_} {}

    void add(const Box& box) {
        if (d_ && !even_) {
            cuts_.insert({box.start[*d_], end_of(box, *d_)});
            even_ = cuts_.size() > most_ + 1;
        }
    }

    [[nodiscard]] std::vector<std::size_t> edges() const {
        if (!even_) {
            return {cuts_.begin(), cuts_.end()};
        }
        std::vector<std::size_t> edges;
        for (std::size_t i = 0; i <= most_; ++i) {
            edges.push_back(first_ + length_ / most_ * i + length_ % most_ * i / most_);
        }
        return edges;
    }

private:
    std::optional<std::size_t> d_;
    std::size_t length_;
    std::size_t first_;
    std::size_t most_;
    bool even_;
    std::set<std::size_t> cuts_;
};

/// Calls `visit(patch, the box's cells behind it)` for each patch that a box of the framing touches.
void for_each_patch(Picture& picture, const Framing& framing, const Box& box,
                    const std::function<void(Patch&, const Box&)>& visit) {
    const auto span_along = [&](std::size_t axis) {
        const auto& edges = picture.edges.at(axis);
        const auto d = framing.axes.at(axis);
        return d ? std::pair(std::ranges::upper_bound(edges, box.start[*d]) - edges.begin() - 1,
                             std::ranges::lower_bound(edges, end_of(box, *d)) - edges.begin())
                 : std::pair(0L, 1L);
    };
    const auto narrow = [&](Box& part, std::size_t axis, std::size_t place) {
        if (const auto d = framing.axes.at(axis)) {
            part.start[*d] = std::max(box.start[*d], picture.edges.at(axis)[place]);
            part.count[*d] = std::min(end_of(box, *d), picture.edges.at(axis)[place + 1]) - part.start[*d];
        }
    };
    const std::pair<std::size_t, std::size_t> rows = span_along(0);
    const std::pair<std::size_t, std::size_t> columns = span_along(1);
    Box part = box;
    for (std::size_t row = rows.first; row < rows.second; ++row) {
        narrow(part, 0, row);
        for (std::size_t column = columns.first; column < columns.second; ++column) {
            narrow(part, 1, column);
            visit(picture.patches[row * picture.columns() + column], part);
        }
    }
}

std::vector<std::string> notes_on(const Reader& reader, const VariableDefinition& variable,
                                  const Framing& framing) {
    std::vector<std::string> notes{
        fmt::format("{}, {}; {} written{}", to_string(variable.type),
                    variable.shape.empty() ? "a scalar" : to_string(variable.shape),
                    as_percent(reader.written_fraction(variable)),
                    reader.info().state == FileState::open ? "; its writer is running, or died" : "")};
    std::vector<std::string> folded;
    for (std::size_t d = 0; d < variable.shape.size(); ++d) {
        if (framing.axes[0] != d && framing.axes[1] != d) {
            const std::string& name = variable.dimensions[d];
            folded.push_back(framing.box.count[d] == 1 ? fmt::format("{} = {}", name, framing.box.start[d])
                                                       : "all of " + name);
        }
    }
    if (!folded.empty()) {
        notes.push_back(fmt::format("shows {}", fmt::join(folded, ", ")));
    }
    if (const Statistics stats = reader.stats(variable); stats.quality != StatsQuality::exact) {
        notes.push_back(fmt::format("statistics {}: {}", quality_name(stats.quality), stats.reason));
    }
    return notes;
}

}  // namespace

Framing framing_of(const Reader& reader, const VariableDefinition& variable, std::optional<std::size_t> step,
                   const std::vector<std::string>& axes) {
    const std::size_t steps = reader.info().steps;
    if (step && (!variable.has_steps() || *step >= steps)) {
        fail(ErrorCode::invalid_argument, "there is no step {}: \"{}\" has {}", *step, variable.name,
             variable.has_steps() ? fmt::format("{}, from 0", steps) : "none");
    }
    Framing framing{variable.has_steps()
                        ? detail::steps_of(variable.shape, step.value_or(0), step ? 1 : steps)
                        : whole(variable.shape),
                    {}};
    if (framing.box.cells() == 0) {
        fail(ErrorCode::invalid_argument, "\"{}\" has no cells to draw", variable.name);
    }
    std::vector<std::size_t> chosen;
    for (std::size_t d = 0; axes.empty() && d < variable.shape.size(); ++d) {
        if (framing.box.count[d] > 1) {
            chosen.push_back(d);
        }
    }
    for (const std::string& name : axes) {
        chosen.push_back(axis_named(variable, name));
    }
    for (std::size_t i = 0; i < std::min<std::size_t>(chosen.size(), 2); ++i) {
        framing.axes.at(1 - i) = chosen[chosen.size() - 1 - i];
    }
    if (framing.axes[0] && framing.axes[0] == framing.axes[1]) {
        fail(ErrorCode::invalid_argument, "the two axes are the same dimension of \"{}\"", variable.name);
    }
    return framing;
}

Picture picture_of(const Reader& reader, const VariableDefinition& variable, const Framing& framing,
                   const Grid& grid) {
    Picture picture{printable(variable.name), notes_on(reader, variable, framing)};
    std::ranges::transform(picture.notes, picture.notes.begin(), printable);
    const std::vector<Box> gaps = reader.missing(variable, framing.box);
    const auto for_each_block = [&](const std::function<void(const Box&, const Statistics&)>& visit) {
        const bool one_step = variable.has_steps() && framing.box.count[0] == 1;
        reader.for_each_block(variable, one_step ? std::optional(framing.box.start[0]) : std::nullopt,
                              [&](const BlockStatistics& block) {
                                  if (detail::overlap(block.box, framing.box)) {
                                      visit(detail::intersection(block.box, framing.box), block.stats);
                                  }
                              });
    };

    std::array cuts{Cuts(framing, 0, grid), Cuts(framing, 1, grid)};
    const auto cut_around = [&](const Box& box) {
        std::ranges::for_each(cuts, [&](Cuts& each) { each.add(box); });
    };
    std::ranges::for_each(gaps, cut_around);
    for_each_block([&](const Box& box, const Statistics& /*stats*/) { cut_around(box); });
    for (std::size_t axis = 0; axis < 2; ++axis) {
        picture.edges.at(axis) = cuts.at(axis).edges();
        const auto d = framing.axes.at(axis);
        picture.axis_names.at(axis) = d ? printable(variable.dimensions[*d]) : "";
    }
    const Triangle triangle = variable.triangle();
    if (triangle != Triangle::none && framing.axes[0]) {
        picture.triangle =
            (triangle == Triangle::lower) == (framing.axes[0] == 0) ? Triangle::lower : Triangle::upper;
    }

    picture.patches.resize(picture.rows() * picture.columns());
    for_each_patch(picture, framing, framing.box,
                   [&](Patch& patch, const Box& part) { patch.cells = detail::cells_in(triangle, part); });
    for (const Box& gap : gaps) {
        for_each_patch(picture, framing, gap, [&](Patch& patch, const Box& part) {
            patch.missing += detail::cells_in(triangle, part);
        });
    }
    for_each_block([&](const Box& box, const Statistics& stats) {
        const std::optional<double> magnitude = magnitude_of(stats);
        for_each_patch(picture, framing, box, [&](Patch& patch, const Box& part) {
            if (patch.is_written() && detail::cells_in(triangle, part) > 0) {
                patch.magnitude = std::max(patch.magnitude, magnitude);
                patch.has_nan = patch.has_nan || stats.real.nan_count + stats.imag.nan_count > 0;
                patch.is_unscanned = patch.is_unscanned || stats.quality == StatsQuality::absent;
            }
        });
    });
    return picture;
}

}  // namespace slabio::cli
