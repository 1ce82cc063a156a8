#include <fmt/ranges.h>

#include <slabio/reader.hpp>

#include "cli/commands.hpp"
#include "cli/numbers.hpp"
#include "cli/printing.hpp"
#include "cli/subject.hpp"
#include "reader/access.hpp"
#include "schema/names.hpp"
#include "support/visit_type.hpp"

namespace slabio::cli {
namespace {

// Each is in the order of its enumeration.
constexpr std::array state_words{"complete", "closed with cells missing",
                                 "incomplete: its writer is still running, or died",
                                 "written by another program"};
constexpr std::array triangle_names{"none", "lower", "upper"};

template <class Names, class Enum>
std::string_view name_of(const Names& names, Enum value) {
    return names.at(static_cast<std::size_t>(value));
}

Json end_as_json(const Statistics& stats, Type type, Number Range::*end) {
    const auto of = [&](const Range& range) { return range.count > 0 ? cli::to_json(range.*end) : Json(); };
    return is_complex(type) ? Json::array({of(stats.real), of(stats.imag)}) : of(stats.real);
}

/// A range over some of the blocks stands apart, where no script takes it for the variable's.
Json to_json(const Statistics& stats, Type type) {
    const Json figures{{"min", end_as_json(stats, type, &Range::min)},
                       {"max", end_as_json(stats, type, &Range::max)},
                       {"count", stats.real.count + stats.imag.count},
                       {"nan_count", stats.real.nan_count + stats.imag.nan_count}};
    const bool is_whole = stats.quality == StatsQuality::exact || stats.quality == StatsQuality::bounds;
    Json json;
    for (const auto& [key, value] : figures.items()) {
        json[key] = is_whole ? value : Json();
    }
    json["quality"] = quality_name(stats.quality);
    json["reason"] = stats.reason;
    if (stats.quality == StatsQuality::partial) {
        json["scanned_blocks"] = figures;
    }
    return json;
}

Json to_json(const AttributeValue& value) {
    if (value.type() == Type::character) {
        return value.is_string_list() ? Json(value.strings()) : Json(value.text());
    }
    const Type part = part_type(value.type());
    Json numbers = Json::array();
    for (std::size_t offset = 0; offset < value.bytes().size(); offset += size_of(part)) {
        numbers.push_back(cli::to_json(detail::load_number(part, &value.bytes()[offset])));
    }
    return numbers;
}

Json to_json(const std::vector<Attribute>& attributes) {
    Json json = Json::object();
    for (const auto& [name, value] : attributes) {
        json[name] = to_json(value);
    }
    return json;
}

/// What is neither a dimension nor a variable of the schema.
Json rest_as_json(const Reader& reader) {
    Json json{{"groups", Json::object()}, {"strings", Json::object()}, {"others", Json::object()}};
    for (const GroupDefinition& group : reader.schema().groups()) {
        json["groups"][group.name] = {{"attributes", to_json(group.attributes)}};
    }
    for (const StringVariable& variable : reader.string_variables()) {
        json["strings"][variable.name] = {
            {"dimensions", variable.dimensions},
            {"shape", cli::to_json(variable.shape)},
            {"fixed_length", variable.fixed_length > 0 ? Json(variable.fixed_length) : Json()},
            {"attributes", to_json(variable.attributes)}};
    }
    for (const OtherObject& other : reader.info().others) {
        json["others"][other.name] = {{"description", other.description},
                                      {"attributes", to_json(other.attributes)}};
    }
    return json;
}

Json to_json(const Reader& reader) {
    Json dimensions = Json::object();
    for (const Dimension& dimension : reader.schema().dimensions()) {
        dimensions[dimension.name] = dimension.length;
    }
    Json variables = Json::object();
    for (const VariableDefinition& variable : reader.schema().variables()) {
        const std::optional<double> ratio = detail::ReaderAccess::compression_ratio(reader, variable);
        variables[variable.name] = {{"type", to_string(variable.type)},
                                    {"dimensions", variable.dimensions},
                                    {"shape", cli::to_json(variable.shape)},
                                    {"chunks", chunks_to_json(reader.chunks(variable))},
                                    {"compression", reader.compression(variable)},
                                    {"compression_ratio", ratio ? Json(*ratio) : Json()},
                                    {"triangle", name_of(triangle_names, variable.triangle())},
                                    {"written_fraction", reader.written_fraction(variable)},
                                    {"stats", to_json(reader.stats(variable), variable.type)},
                                    {"attributes", to_json(variable.attributes)}};
    }
    const FileInfo& info = reader.info();
    const Dimension* unlimited = reader.schema().find_unlimited();
    Json json{{"format", to_string(info.format)},
              {"state", state_name(info.state)},
              {"problem", info.problem},
              {"damage", info.damage},
              {"fingerprint", info.fingerprint},
              {"dimensions", dimensions},
              {"unlimited", unlimited != nullptr ? Json(unlimited->name) : Json()},
              {"steps", unlimited != nullptr ? Json(info.steps) : Json()},
              {"variables", variables},
              {"unreadable", info.unreadable}};
    json.update(rest_as_json(reader));
    return json;
}

void print_topic(std::string_view topic, std::string_view text) {
    print_line("    {:<10} {}", topic, text);
}

void print_attributes(const std::vector<Attribute>& attributes) {
    for (const auto& [name, value] : attributes) {
        print_line("    :{} = {}", name, to_string(value));
    }
}

std::string in_words(const Range& range, Type type, StatsQuality quality) {
    const std::string values =
        range.count == 0 ? "no values"
                         : fmt::format("{} to {}", in_digits(range.min, type), in_digits(range.max, type));
    if (quality == StatsQuality::partial) {
        return fmt::format("unknown; in the scanned blocks alone {}, {} NaN", values, range.nan_count);
    }
    return fmt::format("{}, {} NaN", values, range.nan_count);
}

void print_variable(const Reader& reader, const VariableDefinition& variable) {
    fmt::print("\n");
    print_line("{} {}({})", variable.is_boolean() ? "bool" : to_string(variable.type), variable.name,
               fmt::join(variable.dimensions, ", "));
    const Shape chunks = reader.chunks(variable);
    print_topic("shape", to_string(variable.shape));
    print_topic("chunks", chunks.empty() ? "contiguous" : to_string(chunks));
    if (const std::string filters = reader.compression(variable); !filters.empty()) {
        print_topic("filters", filters);
    }
    if (const std::optional<double> ratio = detail::ReaderAccess::compression_ratio(reader, variable)) {
        print_topic("ratio", fmt::format("{:.2f} to 1", *ratio));
    }
    print_topic("written", fmt::format("{}{}", as_percent(reader.written_fraction(variable)),
                                       variable.triangle() == Triangle::none ? "" : " of the triangle"));
    const Statistics stats = reader.stats(variable);
    if (stats.quality != StatsQuality::absent) {
        print_topic(is_complex(variable.type) ? "real part" : "range",
                    in_words(stats.real, variable.type, stats.quality));
        if (is_complex(variable.type)) {
            print_topic("imaginary", in_words(stats.imag, variable.type, stats.quality));
        }
    }
    if (stats.quality != StatsQuality::exact) {
        print_topic("statistics", fmt::format("{}: {}", quality_name(stats.quality), stats.reason));
    }
    print_attributes(variable.attributes);
}

void print_strings(const StringVariable& variable) {
    fmt::print("\n");
    std::vector<std::string> axes = variable.dimensions;
    for (std::size_t d = 0; d < axes.size(); ++d) {
        axes[d] = axes[d].empty() ? fmt::to_string(variable.shape[d]) : axes[d];
    }
    print_line("string {}({})", variable.name, fmt::join(axes, ", "));
    print_topic("shape", to_string(variable.shape));
    print_topic("length", variable.fixed_length > 0 ? fmt::to_string(variable.fixed_length) : "varying");
    print_attributes(variable.attributes);
}

void print_text(const Reader& reader, const std::string& file) {
    const FileInfo& info = reader.info();
    print_line("{}: {}, {}", file,
               to_string(detail::ReaderAccess::contents_of(reader).stricter_format.value_or(info.format)),
               name_of(state_words, info.state));
    if (!info.problem.empty()) {
        print_topic("problem", info.problem);
    }
    for (const std::string& damage : info.damage) {
        print_topic("damage", damage);
    }
    if (!info.fingerprint.empty()) {
        print_line("    fingerprint {}", info.fingerprint);
    }
    if (const Dimension* unlimited = reader.schema().find_unlimited()) {
        const std::size_t revoked = unlimited->length - info.steps;
        print_topic("steps",
                    fmt::format("{} of \"{}\"{}", info.steps, unlimited->name,
                                revoked > 0 ? fmt::format(", and {} more that were revoked or never finished",
                                                          revoked)
                                            : ""));
    }
    for (const Dimension& dimension : reader.schema().dimensions()) {
        print_topic("dimension", fmt::format("{} = {}", dimension.name, dimension.length));
    }
    for (const std::string& thing : info.unreadable) {
        print_topic("unreadable", thing);
    }
    for (const GroupDefinition& group : reader.schema().groups()) {
        if (!group.name.empty()) {
            fmt::print("\n");
            print_line("{}", detail::group_title(group.name));
        }
        print_attributes(group.attributes);
    }
    for (const VariableDefinition& variable : reader.schema().variables()) {
        print_variable(reader, variable);
    }
    std::ranges::for_each(reader.string_variables(), print_strings);
    for (const OtherObject& other : info.others) {
        fmt::print("\n");
        print_line("{}: {}", other.name, other.description);
        print_attributes(other.attributes);
    }
}

}  // namespace

void info(std::optional<MPI_Comm> comm, const std::string& file, bool json) {
    with_file(comm, file,
              [&](const Reader& reader) { json ? print(to_json(reader)) : print_text(reader, file); });
}

}  // namespace slabio::cli
