#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace slabio::detail {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// For a terminal: control characters and broken UTF-8 become escapes such as `\n` and `\x1b`.
std::string printable(std::string_view text);
/// Says something about a file on stderr.
void warn_about(std::string_view file, std::string_view message);

/// Insertions, deletions, changes and swaps of neighbours that turn `a` into `b`.
std::size_t edit_distance(std::string_view a, std::string_view b);

/// The choice nearest to `word`, ignoring case; empty if there are no choices.
std::string_view nearest(std::string_view word, std::span<const std::string_view> choices);

}  // namespace slabio::detail
