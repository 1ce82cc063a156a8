#include "schema/fill_value.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "support/bytes.hpp"
#include "support/fail.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

template <class To, class From>
std::optional<To> converted(From value) {
    using Limits = std::numeric_limits<To>;
    bool fits = true;
    if constexpr (std::is_integral_v<From> && std::is_integral_v<To>) {
        fits = std::in_range<To>(value);
    } else if constexpr (std::is_integral_v<To>) {
        fits = value == std::trunc(value) && value >= static_cast<From>(Limits::min()) &&
               value < std::ldexp(1.0, Limits::digits);
    } else if constexpr (std::is_floating_point_v<From>) {
        fits = !std::isfinite(value) || std::abs(value) <= static_cast<From>(Limits::max());
    }
    return fits ? std::optional(static_cast<To>(value)) : std::nullopt;
}

}  // namespace

AttributeValue as_fill_value(const AttributeValue& value, Type type) {
    const Type part = part_type(type);
    const std::span<const std::byte> bytes = value.bytes();
    const auto first = bytes.first(std::min(bytes.size(), size_of(part_type(value.type()))));
    const bool parts_alike = std::equal(first.begin(), first.end(), bytes.last(first.size()).begin());
    if (value.is_string_list() || value.size() != 1 || !parts_alike ||
        (value.type() == Type::character && type != Type::character)) {
        fail(ErrorCode::invalid_argument, "a fill value is one real number, not {}", to_string(value));
    }
    const auto result = nearest_as(part, {part_type(value.type()), first}, 0);
    if (!result) {
        fail(ErrorCode::invalid_argument, "the fill value {} does not fit in {}", to_string(value),
             to_string(type));
    }
    return *result;
}

AttributeValue fill_or_default(const VariableDefinition& variable) {
    if (const AttributeValue* own = variable.fill_value()) {
        return *own;
    }
    if (variable.type == Type::character) {
        return '\0';
    }
    return visit_part(variable.type, []<class T>(T) -> AttributeValue {
        constexpr int inset = sizeof(T) == 8 ? 1 : 0;
        if constexpr (std::is_floating_point_v<T>) {
            return static_cast<T>(9.9692099683868690e+36);
        } else if constexpr (std::is_signed_v<T>) {
            return static_cast<T>(std::numeric_limits<T>::min() + 1 + inset);
        } else {
            return static_cast<T>(std::numeric_limits<T>::max() - inset);
        }
    });
}

std::optional<AttributeValue> nearest_as(Type type, const AttributeValue& value, std::size_t index) {
    const ByteSpan bytes =
        ByteSpan(value.bytes()).subspan(index * size_of(value.type()), size_of(value.type()));
    if (value.type() == type) {
        return AttributeValue(type, bytes);
    }
    return visit_part(type, [&]<class T>(T) -> std::optional<AttributeValue> {
        const auto result = std::visit([](auto number) { return converted<T>(number); },
                                       load_number(value.type(), bytes.data()));
        return result ? std::optional(AttributeValue(type, std::as_bytes(std::span(&*result, 1))))
                      : std::nullopt;
    });
}

std::optional<AttributeValue> exactly_as(Type type, const AttributeValue& value, std::size_t index) {
    const auto number_in = [](const AttributeValue& numbers, std::size_t place) {
        return std::visit([](auto number) { return static_cast<long double>(number); },
                          load_number(numbers.type(), &numbers.bytes()[place * size_of(numbers.type())]));
    };
    const std::optional<AttributeValue> result = nearest_as(type, value, index);
    const long double wanted = number_in(value, index);
    return result && (number_in(*result, 0) == wanted || std::isnan(wanted)) ? result : std::nullopt;
}

std::vector<std::byte> fill_of_missing(const VariableDefinition& variable,
                                       std::span<const std::byte> own_fill) {
    if (variable.fill_value() == nullptr && variable.is_boolean()) {
        return {std::byte{0}};
    }
    return variable.fill_value() != nullptr || own_fill.empty()
               ? fill_or_default(variable).bytes()
               : std::vector(own_fill.begin(), own_fill.end());
}

}  // namespace slabio::detail
