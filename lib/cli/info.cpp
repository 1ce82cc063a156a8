#include <fmt/ranges.h>

#include <cmath>

#include <slabio/reader.hpp>

#include "cli/commands.hpp"
#include "cli/json.hpp"
#include "schema/names.hpp"

namespace slabio::cli {
namespace {

// Each is in the order of its enumeration.
constexpr std::array state_words{"complete", "closed with cells missing",
                                 "incomplete: its writer is still running, or died",
                                 "written by another program"};
constexpr std::array quality_names{"exact", "bounds", "partial", "absent"};
constexpr std::array triangle_names{"none", "lower", "upper"};

template <class Names, class Enum>
std::string_view name_of(const Names& names, Enum value) {
    return names.at(static_cast<std::size_t>(value));
}

/// JSON has no infinities, so they are the strings "inf" and "-inf".
Json to_json(const Range& range, Number Range::*end) {
    if (range.count == 0) {
        return {};
    }
    return std::visit(
        [](auto value) {
            return std::isinf(static_cast<double>(value)) ? Json(fmt::to_string(value)) : Json(value);
        },
        range.*end);
}

Json to_json(const Statistics& stats, Type type) {
    const bool known = stats.quality != StatsQuality::absent;
    const auto extreme = [&](Number Range::*end) {
        return known && is_complex(type) ? Json::array({to_json(stats.real, end), to_json(stats.imag, end)})
                                         : to_json(stats.real, end);
    };
    return {{"min", extreme(&Range::min)},
            {"max", extreme(&Range::max)},
            {"count", known ? Json(stats.real.count + stats.imag.count) : Json()},
            {"nan_count", known ? Json(stats.real.nan_count + stats.imag.nan_count) : Json()},
            {"quality", name_of(quality_names, stats.quality)},
            {"reason", stats.reason}};
}

Json to_json(const Reader& reader) {
    Json dimensions = Json::object();
    for (const Dimension& dimension : reader.schema().dimensions()) {
        dimensions[dimension.name] = dimension.length;
    }
    Json variables = Json::object();
    for (const VariableDefinition& variable : reader.schema().variables()) {
        variables[variable.name] = {{"type", to_string(variable.type)},
                                    {"dimensions", variable.dimensions},
                                    {"shape", cli::to_json(variable.shape)},
                                    {"chunks", chunks_to_json(reader.chunks(variable))},
                                    {"compression", reader.compression(variable)},
                                    {"triangle", name_of(triangle_names, variable.triangle())},
                                    {"written_fraction", reader.written_fraction(variable)},
                                    {"stats", to_json(reader.stats(variable), variable.type)}};
    }
    const FileInfo& info = reader.info();
    const Dimension* unlimited = reader.schema().find_unlimited();
    return {{"format", to_string(info.format)},
            {"state", state_name(info.state)},
            {"problem", info.problem},
            {"damage", info.damage},
            {"fingerprint", info.fingerprint},
            {"dimensions", dimensions},
            {"unlimited", unlimited != nullptr ? Json(unlimited->name) : Json()},
            {"steps", unlimited != nullptr ? Json(info.steps) : Json()},
            {"variables", variables},
            {"unreadable", info.unreadable}};
}

void print_line(std::string_view topic, std::string_view text) {
    fmt::print("    {:<10} {}\n", topic, text);
}

void print_attributes(const std::vector<Attribute>& attributes) {
    for (const auto& [name, value] : attributes) {
        fmt::print("    :{} = {}\n", name, to_string(value));
    }
}

std::string in_words(const Range& range, Type type) {
    const auto number = [&](const Number& value) {
        return part_type(type) == Type::float32
                   ? fmt::to_string(static_cast<float>(to_double(value)))
                   : std::visit([](auto plain) { return fmt::to_string(plain); }, value);
    };
    return fmt::format(
        "{}, {} NaN",
        range.count == 0 ? "no values" : fmt::format("{} to {}", number(range.min), number(range.max)),
        range.nan_count);
}

void print_variable(const Reader& reader, const VariableDefinition& variable) {
    fmt::print("\n{} {}({})\n", to_string(variable.type), variable.name,
               fmt::join(variable.dimensions, ", "));
    const Shape chunks = reader.chunks(variable);
    print_line("shape", to_string(variable.shape));
    print_line("chunks", chunks.empty() ? "contiguous" : to_string(chunks));
    if (const std::string filters = reader.compression(variable); !filters.empty()) {
        print_line("filters", filters);
    }
    // Rounded down, so that 100% means all.
    print_line("written", fmt::format("{:g}%{}", std::floor(reader.written_fraction(variable) * 1000) / 10,
                                      variable.triangle() == Triangle::none ? "" : " of the triangle"));
    const Statistics stats = reader.stats(variable);
    if (stats.quality != StatsQuality::absent) {
        print_line(is_complex(variable.type) ? "real part" : "range", in_words(stats.real, variable.type));
        if (is_complex(variable.type)) {
            print_line("imaginary", in_words(stats.imag, variable.type));
        }
    }
    if (stats.quality != StatsQuality::exact) {
        print_line("statistics", fmt::format("{}: {}", name_of(quality_names, stats.quality), stats.reason));
    }
    print_attributes(variable.attributes);
}

void print_text(const Reader& reader, const std::string& file) {
    const FileInfo& info = reader.info();
    fmt::print("{}: {}, {}\n", file, to_string(info.format), name_of(state_words, info.state));
    if (!info.problem.empty()) {
        print_line("problem", info.problem);
    }
    for (const std::string& damage : info.damage) {
        print_line("damage", damage);
    }
    if (!info.fingerprint.empty()) {
        fmt::print("    fingerprint {}\n", info.fingerprint);
    }
    if (const Dimension* unlimited = reader.schema().find_unlimited()) {
        const std::size_t revoked = unlimited->length - info.steps;
        print_line("steps",
                   fmt::format("{} of \"{}\"{}", info.steps, unlimited->name,
                               revoked > 0
                                   ? fmt::format(", and {} more that were revoked or never finished", revoked)
                                   : ""));
    }
    for (const std::string& thing : info.unreadable) {
        print_line("unreadable", thing);
    }
    for (const GroupDefinition& group : reader.schema().groups()) {
        if (!group.name.empty()) {
            fmt::print("\n{}\n", detail::group_title(group.name));
        }
        print_attributes(group.attributes);
    }
    for (const VariableDefinition& variable : reader.schema().variables()) {
        print_variable(reader, variable);
    }
}

}  // namespace

void info(MPI_Comm comm, const std::string& file, bool json) {
    const Reader reader(comm, file);
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0) {
        json ? print(to_json(reader)) : print_text(reader, file);
    }
}

}  // namespace slabio::cli
