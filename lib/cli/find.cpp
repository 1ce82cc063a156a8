#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "cli/counted.hpp"
#include "cli/numbers.hpp"
#include "cli/printing.hpp"
#include "cli/subject.hpp"

namespace slabio::cli {
namespace {

void print_match(const Match& match, Type type) {
    std::string value = in_digits(match.real, type);
    if (is_complex(type)) {
        const std::string imag = in_digits(match.imag, type);
        value += fmt::format("{}{}i", imag.starts_with('-') ? "" : "+", imag);
    }
    fmt::print("[{}] {}\n", fmt::join(match.cell, ", "), value);
}

Json match_as_json(const Match& match, Type type) {
    return {{"cell", to_json(match.cell)},
            {"value", is_complex(type) ? Json::array({to_json(match.real), to_json(match.imag)})
                                       : to_json(match.real)}};
}

/// Matches are printed as they come, since there may be more than memory holds.
void print_matches(const Reader& reader, const VariableDefinition& variable, const FindOptions& options) {
    ValueRange range = options.range;
    for (auto* bound : {&range.above, &range.below}) {
        *bound = *bound ? std::optional(as_printed(**bound, variable.type)) : std::nullopt;
    }
    std::size_t count = 0;
    const FindResult result = reader.find(variable, range, [&](const Match& match) {
        if (options.json) {
            fmt::print("{}\n    {}", count == 0 ? "{\n  \"matches\": [" : ",",
                       match_as_json(match, variable.type).dump());
        } else {
            print_match(match, variable.type);
        }
        ++count;
    });
    const double fraction = reader.written_fraction(variable);
    if (options.json) {
        const Json rest{{"count", count},
                        {"has_more", result.has_more},
                        {"blocks", result.blocks},
                        {"blocks_read", result.blocks_read},
                        {"cells_read", result.cells_read},
                        {"written_fraction", fraction}};
        fmt::print("{}],{}\n", count == 0 ? "{\n  \"matches\": [" : "\n  ", rest.dump(2).substr(1));
        return;
    }
    static_cast<void>(std::fflush(stdout));
    say("{}{} match{}; read {} of {}{}", result.has_more ? "the first " : "", count, count == 1 ? "" : "es",
        result.blocks_read, counted(result.blocks, "block"),
        fraction < 1 ? fmt::format("; only {} of \"{}\" is written", as_percent(fraction), variable.name)
                     : "");
}

}  // namespace

void find(std::optional<MPI_Comm> comm, const FindOptions& options) {
    with_variable(comm, options.file, options.variable,
                  [&](const Reader& reader, const VariableDefinition& variable) {
                      print_matches(reader, variable, options);
                  });
}

}  // namespace slabio::cli
