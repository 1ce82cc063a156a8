#pragma once

#include <span>
#include <string>
#include <string_view>

#include <slabio/settings.hpp>

namespace slabio::detail {

/// One setting: its name, and how its member of `Settings` is read from text and written as TOML.
struct Key {
    std::string_view name;
    void (*parse)(Settings& settings, std::string_view text);
    std::string (*print)(const Settings& settings);

    [[nodiscard]] std::string_view section() const { return name.substr(0, name.find('.')); }
    [[nodiscard]] std::string_view leaf() const { return name.substr(name.find('.') + 1); }
    /// Whether `[variables."PATTERN"]` may set it.
    [[nodiscard]] bool per_variable() const {
        return section() == "chunking" || section() == "stats" || section() == "compression";
    }
};

/// In the order of the printed file.
std::span<const Key> keys();

/// Throws if there is no such setting, with the nearest spelling.
const Key& find_key(std::string_view name);

/// Sets a key from text. Throws if the text is bad, naming the key and the text.
void assign(const Key& key, Settings& settings, std::string_view text);

}  // namespace slabio::detail
