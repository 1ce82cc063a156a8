#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include <slabio/settings.hpp>

namespace slabio::detail {

/// `config_file` or, if that is empty, what SLABIO_CONFIG names; empty if there is neither.
std::filesystem::path settings_file(const std::filesystem::path& config_file);

/// The inverse of `to_toml`.
Settings from_toml(const std::string& text);

/// Sets one key, such as "stats.level", as a later source would: for the variables that match `pattern`, if
/// there is one.
void set_key(Settings& settings, const std::optional<std::string>& pattern, const std::string& key,
             const std::string& value);

/// Lays the settings file and the environment over them. Returns the keys that those have set.
std::set<std::string> override_settings(Settings& settings, const std::filesystem::path& config_file);

}  // namespace slabio::detail
