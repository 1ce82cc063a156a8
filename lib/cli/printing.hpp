#pragma once

// A file's names and text may hold anything, so a line that has any of them is escaped for the terminal.

#include <fmt/format.h>

#include "support/spelling.hpp"

namespace slabio::cli {

template <class... Arguments>
void print_line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::print("{}\n", detail::printable(fmt::format(format, std::forward<Arguments>(arguments)...)));
}

/// On stderr.
template <class... Arguments>
void say(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    fmt::print(stderr, "slabio: {}\n",
               detail::printable(fmt::format(format, std::forward<Arguments>(arguments)...)));
}

}  // namespace slabio::cli
