#include <fmt/ranges.h>

#include <slabio/attribute.hpp>

#include "support/bytes.hpp"
#include "support/fail.hpp"
#include "support/visit_type.hpp"

namespace slabio {

using detail::fail;

AttributeValue::AttributeValue(const char* text)
    : AttributeValue(std::string_view(text != nullptr ? text : "")) {}

AttributeValue::AttributeValue(std::vector<std::string> strings)
    : is_string_list_(true), strings_(std::move(strings)) {}

AttributeValue::AttributeValue(Type type, std::span<const std::byte> bytes)
    : type_(type), bytes_(bytes.begin(), bytes.end()) {
    if (bytes.size() % size_of(type) != 0) {
        fail(ErrorCode::invalid_argument, "{} bytes are no whole number of {} values", bytes.size(),
             to_string(type));
    }
}

std::size_t AttributeValue::size() const {
    return is_string_list_ ? strings_.size() : bytes_.size() / size_of(type_);
}

std::string AttributeValue::text() const {
    if (is_string_list_ && strings_.size() == 1) {
        return strings_[0];
    }
    expect(Type::character);
    std::string text = detail::text_of(bytes_);
    return text.erase(text.find_last_not_of('\0') + 1);  // C programs often store the terminator too.
}

AttributeValue AttributeValue::as_array() const {
    const bool is_text = type_ == Type::character && !is_string_list_;
    AttributeValue result = is_text ? AttributeValue(std::vector{text()}).as_fixed_length() : *this;
    result.is_array_ = true;
    return result;
}

AttributeValue AttributeValue::as_fixed_length() const {
    AttributeValue result = *this;
    result.has_fixed_length_ = true;
    return result;
}

void AttributeValue::expect(Type type) const {
    if (is_string_list_ || type != type_) {
        fail(ErrorCode::invalid_argument, "the attribute holds {}, not {}",
             is_string_list_ ? "a list of strings" : to_string(type_), to_string(type));
    }
}

std::string to_string(const AttributeValue& value) {
    if (value.is_string_list() && value.size() != 1) {
        return fmt::format("{}", value.strings());
    }
    if (value.type() == Type::character) {
        return fmt::format("\"{}\"", value.text());
    }
    std::vector<std::string> numbers;
    detail::visit_part(value.type(), [&]<class T>(T) {
        for (std::size_t at = 0; at < value.bytes().size(); at += sizeof(T)) {
            numbers.push_back(fmt::to_string(detail::load<T>(&value.bytes()[at])));
        }
    });
    return numbers.size() == 1 ? numbers[0] : fmt::format("[{}]", fmt::join(numbers, ", "));
}

const AttributeValue* find_attribute(const std::vector<Attribute>& attributes, std::string_view name) {
    for (const Attribute& attribute : attributes) {
        if (attribute.name == name) {
            return &attribute.value;
        }
    }
    return nullptr;
}

}  // namespace slabio
