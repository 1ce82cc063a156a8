#include <fmt/format.h>

#include <slabio/settings.hpp>

#include "settings/keys.hpp"
#include "settings/values.hpp"

namespace slabio {
namespace {

std::string toml_key(const std::string& name) {
    const bool bare = !name.empty() &&
                      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_-") == std::string::npos;
    return bare ? name : detail::quoted(name);
}

}  // namespace

std::string to_toml(const Settings& settings) {
    std::string text;
    std::string_view section;
    for (const detail::Key& key : detail::keys()) {
        if (key.section() != section) {
            section = key.section();
            text += fmt::format("{}[{}]\n", text.empty() ? "" : "\n", section);
        }
        text += fmt::format("{} = {}\n", key.leaf(), key.print(settings));
    }
    text += "\n[mpi_hints]\n";
    for (const auto& [name, value] : settings.mpi_hints) {
        const bool number = !value.empty() && value.size() < 19 && (value == "0" || value[0] != '0') &&
                            value.find_first_not_of("0123456789") == std::string::npos;
        text += fmt::format("{} = {}\n", toml_key(name), number ? value : detail::quoted(value));
    }
    for (const auto& [pattern, values] : settings.variables) {
        text += fmt::format("\n[variables.{}]\n", detail::quoted(pattern));
        for (const auto& [name, value] : values) {
            const detail::Key& key = detail::find_key(name);
            Settings parsed;
            detail::assign(key, parsed, value);
            text += fmt::format("{} = {}\n", key.name, key.print(parsed));
        }
    }
    return text;
}

}  // namespace slabio
