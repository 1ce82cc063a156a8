#include "settings/layers.hpp"

#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstdlib>
#include <slabio/schema.hpp>

#include "settings/keys.hpp"
#include "settings/sources.hpp"
#include "settings/values.hpp"
#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio {
namespace detail {
namespace {

std::string dotted(const Entry& entry, std::size_t from) {
    return fmt::format("{}", fmt::join(std::span(entry.path).subspan(from), "."));
}

bool is_under(const Entry& entry, std::string_view section) {
    return lower_case(entry.path[0]) == section && (entry.path.size() > 1 || !entry.value);
}

void check_heading(const std::string& name) {
    std::vector<std::string_view> sections{"mpi_hints", "variables"};
    for (const Key& key : keys()) {
        sections.push_back(key.section());
    }
    const std::string_view guess = nearest(name, sections);
    if (guess != lower_case(name)) {
        fail(ErrorCode::settings, R"(unknown section "{}"; did you mean "{}"?)", name, guess);
    }
}

/// MPI would take "4 MiB" for 4 bytes. What is no size at all is left for it to judge.
std::string as_mpi_reads_it(std::string_view hint, const std::string& value) {
    try {
        return hint.ends_with("_size") || hint == "striping_unit" ? std::to_string(parse_bytes(value))
                                                                  : value;
    } catch (const Error&) {
        return value;
    }
}

/// One source's entries, laid over the settings so far.
class Layer {
public:
    explicit Layer(Settings& settings) : settings_(settings) {}

    void apply(const Entries& entries) {
        // Patterns go last: a plain key overrides the patterns of earlier sources, not those of its own.
        for (const bool patterns : {false, true}) {
            for (const Entry& entry : entries) {
                if (is_under(entry, "variables") == patterns) {
                    at(entry.place, [&] { patterns ? apply_to_pattern(entry) : apply_to_all(entry); });
                }
            }
        }
    }

    /// The keys that it has set.
    void add_keys_to(std::set<std::string>& keys) const {
        for (const auto& [key, place] : seen_) {
            keys.insert(key);
        }
    }

private:
    void claim(const std::string& name, const Entry& entry) {
        const auto [earlier, fresh] = seen_.emplace(name, entry.place);
        if (!fresh) {
            fail(ErrorCode::settings, "\"{}\" was already set at {}", dotted(entry, 0), earlier->second);
        }
    }

    void apply_to_all(const Entry& entry) {
        if (!entry.value) {
            check_heading(dotted(entry, 0));
            return;
        }
        claim(lower_case(dotted(entry, 0)), entry);
        if (is_under(entry, "mpi_hints")) {
            const std::string name = lower_case(dotted(entry, 1));
            settings_.mpi_hints[name] = as_mpi_reads_it(name, *entry.value);
            return;
        }
        const Key& key = find_key(dotted(entry, 0));
        assign(key, settings_, *entry.value);
        for (VariableSettings& variable : settings_.variables) {
            variable.values.erase(std::string(key.name));
        }
    }

    void apply_to_pattern(const Entry& entry) {
        if (!entry.value) {
            if (entry.path.size() > 2) {
                check_heading(dotted(entry, 2));
            }
            return;
        }
        if (entry.path.size() == 2) {
            fail(ErrorCode::settings,
                 R"("{}" needs a pattern and a setting, as in variables."BSE_*".stats.level)",
                 dotted(entry, 0));
        }
        const Key& key = find_key(dotted(entry, 2));
        if (!key.per_variable()) {
            fail(ErrorCode::settings,
                 "\"{}\" holds for the whole file; only chunking, stats and compression can be set by "
                 "variable",
                 key.name);
        }
        const std::string& pattern = entry.path[1];
        claim(fmt::format("variables.{}.{}", pattern, key.name), entry);
        Settings trial;
        assign(key, trial, *entry.value);

        auto& all = settings_.variables;
        auto own = std::find_if(all.begin(), all.end(), [&](auto& each) { return each.pattern == pattern; });
        if (own == all.end()) {
            all.push_back({pattern, {}});
        } else {
            std::rotate(own, own + 1, all.end());
        }
        all.back().values[std::string(key.name)] = *entry.value;
    }

    Settings& settings_;
    std::map<std::string, std::string> seen_;
};

Settings from_entries(const Entries& entries) {
    Settings settings;
    Layer(settings).apply(entries);
    return settings;
}

/// A program's struct gets the checks of a file by being read as one.
Settings checked(const Settings& settings) {
    const std::string place = "the program's options";
    Entries entries = at(place, [&] { return read_toml(to_toml(settings), place); });
    for (Entry& entry : entries) {
        entry.place = place;
    }
    return from_entries(entries);
}

}  // namespace

std::filesystem::path settings_file(const std::filesystem::path& config_file) {
    const char* named = std::getenv("SLABIO_CONFIG");
    return config_file.empty() && named != nullptr ? named : config_file;
}

Settings from_toml(const std::string& text) {
    return from_entries(read_toml(text, "settings"));
}

void set_key(Settings& settings, const std::optional<std::string>& pattern, const std::string& key,
             const std::string& value) {
    Entry entry{{}, value, "the program's options"};
    if (pattern) {
        entry.path = {"variables", *pattern};
    }
    const std::size_t dot = key.find('.');
    entry.path.push_back(key.substr(0, dot));
    if (dot != std::string::npos) {
        entry.path.push_back(key.substr(dot + 1));
    }
    Layer(settings).apply({entry});
}

std::set<std::string> override_settings(Settings& settings, const std::filesystem::path& config_file) {
    std::set<std::string> keys;
    const auto lay_over = [&](const Entries& entries) {
        Layer layer(settings);
        layer.apply(entries);
        layer.add_keys_to(keys);
    };
    if (const auto file = settings_file(config_file); !file.empty()) {
        lay_over(read_settings_file(file));
    }
    lay_over(read_environment());
    return keys;
}

}  // namespace detail

Settings load_settings(const Settings& base, const std::filesystem::path& config_file) {
    Settings settings = detail::checked(base);
    detail::override_settings(settings, config_file);
    return settings;
}

Settings settings_for(Settings settings, const VariableDefinition& variable) {
    const auto& [codec, level, shuffle, significant_bits] = variable.compression;
    CompressionSettings& general = settings.compression;
    // A level is for its codec alone.
    general = {codec.value_or(general.codec),
               level || (codec && codec != general.codec) ? level : general.level,
               shuffle.value_or(general.shuffle), significant_bits.value_or(general.significant_bits)};
    settings.file.fill = variable.fill == Fill::automatic ? settings.file.fill : variable.fill;
    return settings_for(settings, variable.name);
}

Settings settings_for(const Settings& settings, const std::string& variable) {
    Settings result = settings;
    result.variables.clear();
    for (const auto& [pattern, values] : settings.variables) {
        if (pattern == variable || fnmatch(pattern.c_str(), variable.c_str(), 0) == 0) {
            for (const auto& [name, text] : values) {
                detail::assign(detail::find_key(name), result, text);
            }
        }
    }
    return result;
}

}  // namespace slabio
