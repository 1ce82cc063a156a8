#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "cli/commands.hpp"
#include "cli/drawing.hpp"
#include "cli/subject.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "support/posix_file.hpp"

namespace slabio::cli {
namespace {

/// It fits 80 columns, and keeps the variable's proportions as far as that leaves something to see.
Grid terminal_grid(const Framing& framing) {
    constexpr double side = 32;
    std::array<double, 2> lengths{};
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const auto d = framing.axes.at(axis);
        lengths.at(axis) = d ? static_cast<double>(framing.box.count[*d]) : 1;
    }
    const auto count = [&](double length) {
        return static_cast<std::size_t>(
            std::max(side / 2, std::round(side * length / std::max(lengths[0], lengths[1]))));
    };
    return {{count(lengths[0]), count(lengths[1])}, false};
}

void draw(const Reader& reader, const VariableDefinition& variable, const MapOptions& options) {
    const Framing framing =
        detail::at(options.file, [&] { return framing_of(reader, variable, options.step, options.axes); });
    if (options.output.empty()) {
        const char* no_colour = std::getenv("NO_COLOR");
        const bool in_colour = isatty(STDOUT_FILENO) == 1 && (no_colour == nullptr || *no_colour == '\0');
        fmt::print("{}", as_text(picture_of(reader, variable, framing, terminal_grid(framing)), in_colour));
        return;
    }
    const std::string svg = as_svg(picture_of(reader, variable, framing, svg_grid));
    if (options.output == "-") {
        fmt::print("{}", svg);
        return;
    }
    if (std::error_code absent;
        std::filesystem::equivalent(detail::real_path(options.file), options.output, absent)) {
        detail::fail(ErrorCode::invalid_argument, "{} is the file that is to be drawn", options.output);
    }
    detail::PosixFile file(options.output, detail::PosixFile::Access::write_or_create);
    file.resize(0);
    file.write(0, detail::bytes_of(svg));
}

}  // namespace

void map(std::optional<MPI_Comm> comm, const MapOptions& options) {
    with_variable(
        comm, options.file, options.variable,
        [&](const Reader& reader, const VariableDefinition& variable) { draw(reader, variable, options); });
}

}  // namespace slabio::cli
