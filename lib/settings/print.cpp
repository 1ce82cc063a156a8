#include "settings/print.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "settings/keys.hpp"
#include "settings/values.hpp"

namespace slabio {
namespace detail {
namespace {

std::string toml_key(const std::string& name) {
    const bool bare = !name.empty() &&
                      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
    return bare ? name : detail::quoted(name);
}

std::string hints_as_toml(const Settings& settings, const Comments& comments) {
    constexpr std::string_view section = "mpi_hints.";
    std::map<std::string, std::string> paragraphs;
    for (const auto& [key, comment] : comments) {
        if (key.starts_with(section)) {
            paragraphs[key.substr(section.size())] = as_comment(comment);
        }
    }
    for (const auto& [name, value] : settings.mpi_hints) {
        const bool number = !value.empty() && value.size() < 19 && (value == "0" || value[0] != '0') &&
                            value.find_first_not_of("0123456789") == std::string::npos;
        paragraphs[name] += fmt::format("{} = {}\n", toml_key(name), number ? value : detail::quoted(value));
    }
    std::string text = "\n[mpi_hints]\n";
    for (const auto& [name, paragraph] : paragraphs) {
        text += paragraph;
    }
    return text;
}

/// What becomes of a key that has its default value, unless it has a comment, which may be empty.
enum class Defaults { printed, commented_out, left_out };

std::string as_toml(const Settings& settings, const Comments& comments, Defaults defaults) {
    std::string text;
    std::string_view section;
    for (const Key& key : keys()) {
        const auto comment = comments.find(key.name);
        const bool is_default = defaults != Defaults::printed && comment == comments.end() &&
                                key.print(settings) == key.print({});
        if (is_default && defaults == Defaults::left_out) {
            continue;
        }
        if (key.section() != section) {
            section = key.section();
            text += fmt::format("{}[{}]\n", text.empty() ? "" : "\n", section);
        }
        text += comment == comments.end() ? "" : as_comment(comment->second);
        text += fmt::format("{}{} = {}\n", is_default ? "# " : "", key.leaf(), key.print(settings));
    }
    text += hints_as_toml(settings, comments);
    for (const auto& [pattern, values] : settings.variables) {
        text += fmt::format("\n[variables.{}]\n", detail::quoted(pattern));
        for (const auto& [name, value] : values) {
            const Key& key = find_key(name);
            Settings parsed;
            assign(key, parsed, value);
            text += fmt::format("{} = {}\n", key.name, key.print(parsed));
        }
    }
    return text;
}

}  // namespace

std::string as_comment(std::string_view text) {
    std::string comment;
    while (!text.empty()) {
        std::string line(text.substr(0, text.find('\n')));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        std::ranges::replace_if(
            line, [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7F'; }, '?');
        comment += line.empty() ? "#\n" : "# " + line + "\n";
    }
    return comment;
}

std::string commented_toml(const Settings& settings, const Comments& comments) {
    return as_toml(settings, comments, Defaults::left_out);
}

std::string toml_to_start_from(const Settings& settings, const std::set<std::string>& chosen) {
    Comments comments;
    for (const std::string& key : chosen) {
        comments[key];
    }
    return as_toml(settings, comments, Defaults::commented_out);
}

}  // namespace detail

std::string to_toml(const Settings& settings) {
    return detail::as_toml(settings, {}, detail::Defaults::printed);
}

}  // namespace slabio
