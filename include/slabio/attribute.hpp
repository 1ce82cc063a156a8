#pragma once

#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <slabio/types.hpp>

namespace slabio {

/// What an attribute holds: text, one or more numbers, or a list of strings.
class AttributeValue {
public:
    AttributeValue(const char* text);
    AttributeValue(std::vector<std::string> strings);
    /// `bytes` holds whole elements of `type`.
    AttributeValue(Type type, std::span<const std::byte> bytes);

    template <Element T>
    AttributeValue(const T& value) : AttributeValue(type_of<T>, std::as_bytes(std::span(&value, 1))) {}
    template <Element T>
    AttributeValue(std::initializer_list<T> values)
        : AttributeValue(type_of<T>, std::as_bytes(std::span(values.begin(), values.size()))) {}
    template <Buffer Values>
    AttributeValue(const Values& values)
        : AttributeValue(buffer_type<Values>,
                         std::as_bytes(std::span(std::ranges::data(values), std::ranges::size(values)))) {}

    /// `Type::character` for text and for a list of strings.
    [[nodiscard]] Type type() const noexcept { return type_; }
    [[nodiscard]] bool is_string_list() const noexcept { return is_string_list_; }
    /// The number of numbers, characters or strings.
    [[nodiscard]] std::size_t size() const;
    [[nodiscard]] const std::vector<std::byte>& bytes() const noexcept { return bytes_; }
    [[nodiscard]] const std::vector<std::string>& strings() const noexcept { return strings_; }

    /// The text, or a list's only string. Throws for anything else.
    [[nodiscard]] std::string text() const;

    /// The numbers. Throws unless they are of type `T`.
    template <Element T>
    [[nodiscard]] std::vector<T> values() const {
        expect(type_of<T>);
        std::vector<T> result(size());
        if (!result.empty()) {
            std::memcpy(static_cast<void*>(result.data()), bytes_.data(), bytes_.size());
        }
        return result;
    }

    // How an HDF5 file stores it. The other formats have one way only, and comparisons ignore it.

    /// The same, as an array even if it is one number or one string.
    [[nodiscard]] AttributeValue as_array() const;
    /// The same, and a list's strings all have the length of the longest. Text always has a fixed length.
    [[nodiscard]] AttributeValue as_fixed_length() const;
    [[nodiscard]] bool is_array() const noexcept { return is_array_; }
    [[nodiscard]] bool has_fixed_length() const noexcept { return has_fixed_length_; }

    friend bool operator==(const AttributeValue& a, const AttributeValue& b) {
        return a.type_ == b.type_ && a.is_string_list_ == b.is_string_list_ && a.bytes_ == b.bytes_ &&
               a.strings_ == b.strings_;
    }

private:
    void expect(Type type) const;

    Type type_ = Type::character;
    bool is_string_list_ = false;
    bool is_array_ = false;
    bool has_fixed_length_ = false;
    std::vector<std::byte> bytes_;
    std::vector<std::string> strings_;
};

/// Text in quotes, or numbers with as many digits as tell them apart.
std::string to_string(const AttributeValue& value);

struct Attribute {
    std::string name;
    AttributeValue value;
};

/// The attribute of this name, or null.
const AttributeValue* find_attribute(const std::vector<Attribute>& attributes, std::string_view name);

}  // namespace slabio
