#include "settings/values.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {
namespace {

struct Unit {
    std::string_view name;
    std::size_t bytes;
};

constexpr std::size_t tebibyte = 1024 * gibibyte;
/// The first nine are the ones printed, in order of preference.
constexpr std::array<Unit, 15> units{{{"TiB", tebibyte},
                                      {"GiB", gibibyte},
                                      {"MiB", mebibyte},
                                      {"TB", 1'000'000'000'000},
                                      {"GB", 1'000'000'000},
                                      {"MB", 1'000'000},
                                      {"KiB", kibibyte},
                                      {"kB", 1000},
                                      {"B", 1},
                                      {"T", tebibyte},
                                      {"G", gibibyte},
                                      {"M", mebibyte},
                                      {"K", kibibyte},
                                      {"bytes", 1},
                                      {"", 1}}};

bool starts_with_a_letter(std::string_view text) {
    const std::string lower = lower_case(trimmed(text));
    return !lower.empty() && lower[0] >= 'a' && lower[0] <= 'z';
}

/// A whole number, which may be written as "+20" or "20.0".
std::optional<std::size_t> whole_number(std::string_view text) {
    text = trimmed(text);
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    text.remove_suffix(text.ends_with(".0") ? 2 : 0);
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices,
                         std::span<const Alias> aliases) {
    const std::string word = lower_case(trimmed(text));
    for (std::size_t i = 0; i < choices.size(); ++i) {
        if (word == choices[i]) {
            return i;
        }
    }
    for (const Alias& alias : aliases) {
        if (word == alias.spelling) {
            return alias.index;
        }
    }
    fail(ErrorCode::settings, "did you mean \"{}\"? The choices are {}", nearest(trimmed(text), choices),
         fmt::join(choices, ", "));
}

bool parse_flag(std::string_view text) {
    constexpr std::array<std::string_view, 2> choices{"false", "true"};
    return parse_choice(text, choices) == 1;
}

std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most) {
    const auto value = whole_number(text);
    if (!value || *value < least || *value > most) {
        fail(ErrorCode::settings, "expected a whole number from {} to {}", least, most);
    }
    return *value;
}

std::optional<std::size_t> parse_count_or_auto(std::string_view text, std::size_t least, std::size_t most) {
    if (lower_case(trimmed(text)) == "auto") {
        return std::nullopt;
    }
    if (starts_with_a_letter(text)) {
        fail(ErrorCode::settings, "did you mean \"auto\"? A whole number works too");
    }
    return parse_count(text, least, most);
}

double parse_interval(std::string_view text) {
    constexpr double most = 1e9;
    text = trimmed(text);
    double seconds = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), seconds);
    if (error != std::errc() || end != text.data() + text.size() || !(seconds >= 0 && seconds <= most)) {
        fail(ErrorCode::settings, "expected a number of seconds, from 0 to 1000000000");
    }
    return seconds;
}

std::size_t parse_bytes(std::string_view text) {
    text = trimmed(text);
    double number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    const std::string_view suffix = trimmed(text.substr(static_cast<std::size_t>(end - text.data())));
    const auto* unit = std::find_if(units.begin(), units.end(), [&](const Unit& each) {
        return lower_case(each.name) == lower_case(suffix);
    });
    if (error == std::errc() && unit == units.end() && starts_with_a_letter(suffix)) {
        constexpr std::array<std::string_view, 6> usual{"MiB", "GiB", "KiB", "MB", "GB", "kB"};
        fail(ErrorCode::settings, "did you mean \"{} {}\"?", number, nearest(suffix, usual));
    }
    const double bytes = unit == units.end() ? 0 : std::round(number * static_cast<double>(unit->bytes));
    if (error != std::errc() || !(bytes >= 1 && bytes <= static_cast<double>(tebibyte))) {
        fail(ErrorCode::settings, "expected a size such as \"64 MiB\", from 1 B to 1 TiB");
    }
    return static_cast<std::size_t>(bytes);
}

Shape parse_shape(std::string_view text) {
    std::string list = lower_case(trimmed(text));
    if (list.starts_with('[') && list.ends_with(']')) {
        list = list.substr(1, list.size() - 2);
    }
    Shape shape;
    for (std::size_t begin = 0; begin <= list.size();) {
        const std::size_t end = std::min(list.find_first_of(",x", begin), list.size());
        const auto length = whole_number(std::string_view(list).substr(begin, end - begin));
        if (!length || *length == 0 || shape.size() == max_dimensions) {
            fail(ErrorCode::settings, "expected 1 to 8 whole numbers above 0, such as [512, 256]");
        }
        shape.push_back(*length);
        begin = end + 1;
    }
    return shape;
}

ChunkSize parse_chunk_size(std::string_view text) {
    if (starts_with_a_letter(text)) {
        return static_cast<ChunkRule>(parse_choice(text, chunk_rule_names));
    }
    const Shape shape = parse_shape(text);
    return whole_number(text) ? ChunkSize(shape[0]) : ChunkSize(shape);
}

std::string quoted(std::string_view text) {
    std::string result = "\"";
    for (const char c : text) {
        if (static_cast<unsigned char>(c) < ' ' || c == '\x7F') {
            result += fmt::format("\\u{:04X}", static_cast<int>(c));
        } else {
            result += c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
        }
    }
    return result + '"';
}

std::string print_count_or_auto(std::optional<std::size_t> count) {
    return count ? fmt::to_string(*count) : quoted("auto");
}

std::string print_bytes(std::size_t bytes) {
    const auto* unit =
        std::find_if(units.begin(), units.end(), [&](const Unit& each) { return bytes % each.bytes == 0; });
    return fmt::format("\"{} {}\"", bytes / unit->bytes, unit->name);
}

std::string print_chunk_size(const ChunkSize& size) {
    if (size.edge) {
        return fmt::to_string(*size.edge);
    }
    return size.shape.empty() ? quoted(chunk_rule_names.at(static_cast<std::size_t>(size.rule)))
                              : fmt::format("{}", size.shape);
}

}  // namespace slabio::detail
