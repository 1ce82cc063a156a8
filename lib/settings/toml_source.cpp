#include <fmt/ranges.h>
#include <toml++/toml.h>

#include <algorithm>

#include "settings/sources.hpp"
#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {
namespace {

/// Quotes the value on this line if it is bare words, as in `level = off` or `buffer = 64 MiB`.
bool quote_bare_value(std::string& text, std::size_t line) {
    std::size_t begin = 0;
    for (; line > 1 && begin < text.size(); --line) {
        begin = std::min(text.find('\n', begin), text.size() - 1) + 1;
    }
    const std::size_t end = std::min(text.find_first_of("#\n", begin), text.size());
    const std::size_t equals = text.find('=', begin);
    if (equals >= end) {
        return false;
    }
    const std::string value(trimmed(std::string_view(text).substr(equals + 1, end - equals - 1)));
    if (value.empty() || lower_case(value).find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-+./ ") !=
                             std::string::npos) {
        return false;
    }
    text.replace(equals + 1, end - equals - 1, fmt::format(" \"{}\" ", value));
    return true;
}

toml::table parse(std::string text, const std::string& name) {
    constexpr int most_repairs = 1000;
    for (int repairs = 0;; ++repairs) {
        try {
            return toml::parse(text);
        } catch (const toml::parse_error& error) {
            const std::size_t line = error.source().begin.line;
            if (repairs == most_repairs || !quote_bare_value(text, line)) {
                fail(ErrorCode::settings, "{}:{}: not valid TOML: {}", name, line, error.description());
            }
        }
    }
}

std::string scalar_text(const toml::node& node, const Entry& entry) {
    if (const auto* text = node.as_string()) {
        return text->get();
    }
    if (const auto* integer = node.as_integer()) {
        return fmt::to_string(integer->get());
    }
    if (const auto* real = node.as_floating_point()) {
        return fmt::to_string(real->get());
    }
    if (const auto* flag = node.as_boolean()) {
        return flag->get() ? "true" : "false";
    }
    fail(ErrorCode::settings, "{}: \"{}\" must be text, a number, true, false or a list of numbers",
         entry.place, fmt::join(entry.path, "."));
}

std::string value_text(const toml::node& node, const Entry& entry) {
    const auto* array = node.as_array();
    if (array == nullptr) {
        return scalar_text(node, entry);
    }
    std::vector<std::string> items;
    for (const toml::node& item : *array) {
        items.push_back(scalar_text(item, entry));
    }
    return fmt::format("[{}]", fmt::join(items, ", "));
}

}  // namespace

Entries read_toml(std::string text, const std::string& name) {
    const toml::table root = parse(std::move(text), name);
    std::vector<std::pair<toml::source_position, Entry>> found;
    std::vector<std::pair<const toml::table*, std::vector<std::string>>> open{{&root, {}}};
    while (!open.empty()) {
        const auto [table, path] = std::move(open.back());
        open.pop_back();
        for (const auto& [key, node] : *table) {
            Entry entry{path, {}, fmt::format("{}:{}", name, key.source().begin.line)};
            entry.path.emplace_back(key.str());
            if (node.is_table() && !node.as_table()->empty()) {
                open.emplace_back(node.as_table(), entry.path);
                continue;
            }
            if (!node.is_table()) {
                entry.value = value_text(node, entry);
            }
            found.emplace_back(key.source().begin, std::move(entry));
        }
    }
    // toml++ sorts by key, but later patterns win.
    std::stable_sort(found.begin(), found.end(), [](auto& a, auto& b) { return a.first < b.first; });
    Entries entries;
    for (auto& each : found) {
        entries.push_back(std::move(each.second));
    }
    return entries;
}

}  // namespace slabio::detail
