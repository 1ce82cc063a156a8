#include "schema/conventions.hpp"

#include <algorithm>
#include <array>

#include "schema/fill_value.hpp"
#include "schema/names.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

const AttributeValue* real_attribute(const VariableDefinition& variable, const char* name) {
    const AttributeValue* value = find_attribute(variable.attributes, name);
    return value != nullptr && value->type() != Type::character && !is_complex(value->type()) ? value
                                                                                              : nullptr;
}

/// None unless they all fit the variable's type.
std::vector<AttributeValue> usable_numbers(const VariableDefinition& variable, const char* name, Fit fit) {
    const AttributeValue* value = real_attribute(variable, name);
    std::vector<AttributeValue> numbers;
    for (std::size_t i = 0; value != nullptr && i < value->size(); ++i) {
        const auto number =
            (fit == Fit::exact ? exactly_as : nearest_as)(part_type(variable.type), *value, i);
        if (!number) {
            return {};
        }
        numbers.push_back(*number);
    }
    return numbers;
}

std::optional<AttributeValue> usable_number(const VariableDefinition& variable, const char* name, Fit fit) {
    const auto numbers = usable_numbers(variable, name, fit);
    return numbers.size() == 1 ? std::optional(numbers[0]) : std::nullopt;
}

template <class T>
AttributeValue unpacked_range(const Range& range, const Packing& packing) {
    const auto unpacked = [&](const Number& stored) {
        // Rounded after each operation, as NumPy does, and never fused.
        const volatile T scaled =
            static_cast<T>(to_double(stored)) * static_cast<T>(packing.scale_factor.value_or(1));
        return packing.add_offset ? scaled + static_cast<T>(*packing.add_offset) : scaled;
    };
    const T first = unpacked(range.min);
    const T last = unpacked(range.max);
    return first <= last ? AttributeValue{first, last} : AttributeValue{last, first};
}

}  // namespace

bool describes_values(std::string_view attribute) {
    constexpr std::array<std::string_view, 9> names{fill_attribute, "missing_value", "valid_min",
                                                    "valid_max",    "valid_range",   "scale_factor",
                                                    "add_offset",   "_Unsigned",     triangle_attribute};
    return std::ranges::count(names, attribute) > 0;
}

bool is_declared_unsigned(const VariableDefinition& variable) {
    const AttributeValue* value = find_attribute(variable.attributes, "_Unsigned");
    const bool is_signed = variable.type == Type::int8 || variable.type == Type::int16 ||
                           variable.type == Type::int32 || variable.type == Type::int64;
    return is_signed && value != nullptr && value->type() == Type::character &&
           (!value->is_string_list() || value->size() == 1) &&
           (value->text() == "true" || value->text() == "True");
}

Type unsigned_type(Type type) {
    static_assert(static_cast<int>(Type::uint8) == static_cast<int>(Type::int8) + 1);
    return static_cast<Type>(static_cast<int>(type) + 1);
}

Masking masking_of(const VariableDefinition& variable, ByteSpan own_fill, Fit fit) {
    if (variable.type == Type::character) {
        return {};
    }
    Masking masking{{}, usable_number(variable, "valid_min", fit), usable_number(variable, "valid_max", fit)};
    if (const auto range = usable_numbers(variable, "valid_range", fit); range.size() == 2) {
        masking.valid_min = range[0];
        masking.valid_max = range[1];
    }
    if (variable.fill_value() != nullptr) {
        masking.values.push_back(*variable.fill_value());
    } else if (!is_declared_unsigned(variable)) {
        if (!own_fill.empty()) {
            masking.values.emplace_back(part_type(variable.type), own_fill);
        }
        if (size_of(variable.type) > 1) {  // Bytes have their default only where the format fills with it.
            masking.values.push_back(fill_or_default(variable));
        }
    }
    const std::vector<AttributeValue> missing = usable_numbers(variable, "missing_value", fit);
    masking.values.insert(masking.values.end(), missing.begin(), missing.end());
    masking.missing_values = missing.size();
    return masking;
}

std::optional<Packing> packing_of(const VariableDefinition& variable) {
    Packing packing{variable.type == Type::float64 ? Type::float64 : Type::float32, {}, {}};
    for (const auto& [name, number] :
         {std::pair("scale_factor", &packing.scale_factor), {"add_offset", &packing.add_offset}}) {
        const AttributeValue* value = real_attribute(variable, name);
        if (value != nullptr && value->size() == 1) {
            *number = to_double(load_number(value->type(), value->bytes().data()));
            packing.type = value->type() == Type::float32 ? packing.type : Type::float64;
        }
    }
    return packing.scale_factor || packing.add_offset ? std::optional(packing) : std::nullopt;
}

AttributeValue actual_range(const Range& range, Type type, const std::optional<Packing>& packing) {
    if (packing) {
        return packing->type == Type::float32 ? unpacked_range<float>(range, *packing)
                                              : unpacked_range<double>(range, *packing);
    }
    return visit_part(type, [&]<class T>(T) {
        const auto stored = [](auto number) { return static_cast<T>(number); };
        return AttributeValue{std::visit(stored, range.min), std::visit(stored, range.max)};
    });
}

}  // namespace slabio::detail
