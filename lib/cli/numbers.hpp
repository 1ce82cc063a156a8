#pragma once

#include <string>

#include <slabio/statistics.hpp>
#include <slabio/types.hpp>

#include "cli/json.hpp"

namespace slabio::cli {

/// A value of a variable of `type`, in the fewest digits that tell it from all others of that type.
std::string in_digits(const Number& number, Type type);

/// Rounded down, so that 100% means all.
std::string as_percent(double fraction);

/// JSON has no such numbers, so "inf", "-inf" and "nan" are strings.
Json to_json(const Number& number);

/// An integer exactly, if 64 bits hold it. Throws unless all of the text is a number, and no NaN.
Number parse_number(const std::string& text);

/// The `float` that `in_digits` would print as this number, if `type` has such parts and there is one.
/// Otherwise the number itself.
Number as_printed(const Number& number, Type type);

}  // namespace slabio::cli
