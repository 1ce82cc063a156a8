#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/strings.hpp>

namespace slabio::detail {

/// Values for a variable of strings, which may be new.
struct StringRows {
    StringVariable variable;            ///< with its present shape
    std::vector<Dimension> dimensions;  ///< its own
    Box box;
    std::span<const std::string> values;

    [[nodiscard]] bool grows() const { return !dimensions.empty() && dimensions[0].grows(); }
};

/// `values` as rows of a variable from `first` on. Throws unless they are whole rows that lie in it.
StringRows checked_rows(const StringVariable& variable, std::vector<Dimension> dimensions,
                        std::span<const std::string> values, std::size_t first);

/// Throws if one is longer than `length`, unless that is 0.
void check_strings_fit(std::span<const std::string> strings, std::size_t length);

/// A string of a fixed length ends at its first zero.
inline std::string_view without_padding(std::string_view text) {
    return text.substr(0, text.find('\0'));
}

/// Gives a variable the lengths that its dimensions have in a schema.
void follow_dimensions(StringVariable& variable, const Schema& schema);

}  // namespace slabio::detail
