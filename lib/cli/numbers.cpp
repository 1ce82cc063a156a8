#include "cli/numbers.hpp"

#include <charconv>
#include <cmath>
#include <optional>

namespace slabio::cli {
namespace {

template <class T>
std::optional<Number> parsed_as(std::string_view text) {
    T value{};
    const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
    return status == std::errc() && end == text.data() + text.size() ? std::optional<Number>(value)
                                                                     : std::nullopt;
}

}  // namespace

std::string in_digits(const Number& number, Type type) {
    if (std::isnan(to_double(number))) {
        return "nan";
    }
    return part_type(type) == Type::float32
               ? fmt::to_string(static_cast<float>(to_double(number)))
               : std::visit([](auto value) { return fmt::to_string(value); }, number);
}

std::string as_percent(double fraction) {
    return fmt::format("{:g}%", std::floor(fraction * 1000) / 10);
}

Json to_json(const Number& number) {
    return std::isfinite(to_double(number)) ? std::visit([](auto value) { return Json(value); }, number)
                                            : Json(in_digits(number, Type::float64));
}

Number parse_number(const std::string& text) {
    const std::string_view digits =
        std::string_view(text).substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
    for (const auto parse : {parsed_as<std::int64_t>, parsed_as<std::uint64_t>, parsed_as<double>}) {
        if (const auto number = parse(digits); number && !std::isnan(to_double(*number))) {
            return *number;
        }
    }
    throw Error(ErrorCode::invalid_argument,
                "expected a number such as 3, -0.5 or 1e-6; NaNs are found by --nan");
}

Number as_printed(const Number& number, Type type) {
    const double value = to_double(number);
    if (part_type(type) != Type::float32 || std::abs(value) > std::numeric_limits<float>::max()) {
        return number;
    }
    const bool is_its_print = to_double(parse_number(in_digits(number, type))) == value;
    return is_its_print ? Number(double{static_cast<float>(value)}) : number;
}

}  // namespace slabio::cli
