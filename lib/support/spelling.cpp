#include "support/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>

namespace slabio::detail {
namespace {

/// ASCII only, so that the program's locale has no say.
std::string with_letters_moved(std::string_view text, char from, char to) {
    std::string result(text);
    for (char& letter : result) {
        if (letter >= from && letter <= from + ('z' - 'a')) {
            letter = static_cast<char>(letter - from + to);
        }
    }
    return result;
}

}  // namespace

std::string lower_case(std::string_view text) {
    return with_letters_moved(text, 'A', 'a');
}

std::string upper_case(std::string_view text) {
    return with_letters_moved(text, 'a', 'A');
}

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string printable(std::string_view text) {
    // fmt also quotes the text, and so escapes quotes and backslashes. Those stay as they were.
    const std::string quoted = fmt::format("{:?}", text);
    std::string result;
    for (std::size_t i = 1; i + 1 < quoted.size(); ++i) {
        const bool is_escaped = quoted[i] == '\\' && (quoted[i + 1] == '\\' || quoted[i + 1] == '"');
        result += quoted[is_escaped ? ++i : i];
    }
    return result;
}

void warn_about(std::string_view file, std::string_view message) {
    const std::string line = fmt::format("slabio: {}: {}\n", printable(file), printable(message));
    static_cast<void>(std::fputs(line.c_str(), stderr));
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> older(b.size() + 1);
    std::vector<std::size_t> previous(b.size() + 1);
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), std::size_t{0});
    for (std::size_t i = 1; i <= a.size(); ++i) {
        std::swap(older, previous);
        std::swap(previous, row);
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t change = a[i - 1] == b[j - 1] ? 0 : 1;
            row[j] = std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + change});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], older[j - 2] + 1);
            }
        }
    }
    return row.back();
}

std::string_view nearest(std::string_view word, std::span<const std::string_view> choices) {
    const std::string wanted = lower_case(word);
    std::string_view best;
    std::size_t least = SIZE_MAX;
    for (const std::string_view choice : choices) {
        // Of equally near ones, take one that the word is the start of.
        const std::string lower = lower_case(choice);
        const std::size_t distance = 2 * edit_distance(wanted, lower) + (lower.starts_with(wanted) ? 0 : 1);
        if (distance < least) {
            least = distance;
            best = choice;
        }
    }
    return best;
}

}  // namespace slabio::detail
