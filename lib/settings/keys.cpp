#include "settings/keys.hpp"

#include <array>
#include <limits>
#include <vector>

#include "settings/values.hpp"
#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio {
namespace detail {
namespace {

template <std::size_t N>
using Names = std::array<std::string_view, N>;

// Each list is in the order of its enumeration.
constexpr Names<7> format_names{"auto", "netcdf4", "hdf5", "cdf5", "netcdf4_classic", "cdf2", "cdf1"};
constexpr Names<4> fill_names{"auto", "none", "unwritten", "first"};
constexpr Names<3> sync_names{"min_blocks", "independent", "off"};
constexpr Names<3> level_names{"on", "gpu_only", "off"};
constexpr Names<3> route_names{"auto", "exchange", "collective"};
constexpr Names<3> background_names{"auto", "true", "false"};
constexpr Names<4> transport_names{"auto", "posix", "direct", "mpiio"};
constexpr Names<3> codec_names{"none", "deflate", "zstd"};

constexpr std::array<Alias, 0> no_aliases{};
/// As ADIOS2 spells them.
constexpr std::array<Alias, 3> level_aliases{{{"1", 0}, {"gpuonly", 1}, {"0", 2}}};

template <auto Section, auto Member, const auto& Choices, const auto& Aliases = no_aliases>
constexpr Key choice(std::string_view name) {
    return {name,
            [](Settings& settings, std::string_view text) {
                auto& value = settings.*Section.*Member;
                value = static_cast<std::remove_reference_t<decltype(value)>>(
                    parse_choice(text, Choices, Aliases));
            },
            [](const Settings& settings) {
                return quoted(Choices.at(static_cast<std::size_t>(settings.*Section.*Member)));
            }};
}

template <auto Section, auto Member, auto Parse, auto Print>
constexpr Key value(std::string_view name) {
    return {name, [](Settings& settings, std::string_view text) { settings.*Section.*Member = Parse(text); },
            [](const Settings& settings) { return Print(settings.*Section.*Member); }};
}

template <std::size_t Least, std::size_t Most>
std::optional<std::size_t> parse_optional(std::string_view text) {
    return parse_count_or_auto(text, Least, Most);
}

std::size_t parse_checkpoints(std::string_view text) {
    return parse_count(text, 1, 1'000'000'000);
}

std::size_t parse_seconds(std::string_view text) {
    return parse_count(text, 0, 1'000'000);
}

std::size_t parse_bits(std::string_view text) {
    return parse_count(text, 0, std::numeric_limits<double>::digits - 1);
}

std::string parse_path(std::string_view text) {
    return std::string(text);
}

template <class T>
std::string print_plain(T plain) {
    return fmt::format("{}", plain);
}

std::string print_background(Background background) {
    const std::string_view name = background_names.at(static_cast<std::size_t>(background));
    return background == Background::automatic ? quoted(name) : std::string(name);
}

Background parse_background(std::string_view text) {
    return static_cast<Background>(parse_choice(text, background_names));
}

std::optional<bool> parse_coherent(std::string_view text) {
    const Background choice = parse_background(text);
    return choice == Background::automatic ? std::nullopt : std::optional(choice == Background::on);
}

std::string print_coherent(std::optional<bool> coherent) {
    return coherent ? print_plain(*coherent) : quoted("auto");
}

using S = Settings;

constexpr std::array table{
    choice<&S::file, &FileSettings::format, format_names>("file.format"),
    choice<&S::file, &FileSettings::fill, fill_names>("file.fill"),
    value<&S::file, &FileSettings::coherent, parse_coherent, print_coherent>("file.coherent"),
    value<&S::file, &FileSettings::lock_timeout, parse_interval, print_plain<double>>("file.lock_timeout"),
    value<&S::file, &FileSettings::dimension_scales, parse_flag, print_plain<bool>>("file.dimension_scales"),
    value<&S::file, &FileSettings::early_allocation, parse_flag, print_plain<bool>>("file.early_allocation"),
    value<&S::file, &FileSettings::header_room, parse_bytes, print_bytes>("file.header_room"),
    value<&S::chunking, &ChunkingSettings::size, parse_chunk_size, print_chunk_size>("chunking.size"),
    choice<&S::sync, &SyncSettings::mode, sync_names>("sync.mode"),
    value<&S::sync, &SyncSettings::checkpoints, parse_checkpoints, print_plain<std::size_t>>(
        "sync.checkpoints"),
    value<&S::sync, &SyncSettings::checksums, parse_flag, print_plain<bool>>("sync.checksums"),
    value<&S::sync, &SyncSettings::warn_after, parse_seconds, print_plain<std::size_t>>("sync.warn_after"),
    value<&S::sync, &SyncSettings::background, parse_background, print_background>("sync.background"),
    value<&S::sync, &SyncSettings::min_interval, parse_interval, print_plain<double>>("sync.min_interval"),
    value<&S::sync, &SyncSettings::max_interval, parse_interval, print_plain<double>>("sync.max_interval"),
    choice<&S::stats, &StatsSettings::level, level_names, level_aliases>("stats.level"),
    value<&S::stats, &StatsSettings::threads, parse_optional<1, 4096>, print_count_or_auto>("stats.threads"),
    value<&S::stats, &StatsSettings::actual_range, parse_flag, print_plain<bool>>("stats.actual_range"),
    value<&S::write, &WriteSettings::buffer, parse_bytes, print_bytes>("write.buffer"),
    choice<&S::write, &WriteSettings::route, route_names>("write.route"),
    value<&S::write, &WriteSettings::aggregators, parse_optional<1, INT32_MAX>, print_count_or_auto>(
        "write.aggregators"),
    choice<&S::write, &WriteSettings::transport, transport_names>("write.transport"),
    choice<&S::compression, &CompressionSettings::codec, codec_names>("compression.codec"),
    value<&S::compression, &CompressionSettings::level, parse_optional<0, 22>, print_count_or_auto>(
        "compression.level"),
    value<&S::compression, &CompressionSettings::shuffle, parse_flag, print_plain<bool>>(
        "compression.shuffle"),
    value<&S::compression, &CompressionSettings::significant_bits, parse_bits, print_plain<std::size_t>>(
        "compression.significant_bits"),
    value<&S::profile, &ProfileSettings::path, parse_path, quoted>("profile.path"),
};

}  // namespace

std::span<const Key> keys() {
    return table;
}

const Key& find_key(std::string_view name) {
    const std::string wanted = lower_case(name);
    std::vector<std::string_view> all;
    std::vector<std::string_view> same_leaf;  // for a key under the wrong heading, or under none
    for (const Key& key : table) {
        if (key.name == wanted) {
            return key;
        }
        all.push_back(key.name);
        if (key.leaf() == wanted.substr(wanted.rfind('.') + 1)) {
            same_leaf.push_back(key.name);
        }
    }
    std::string guess(nearest(name, same_leaf.empty() ? all : same_leaf));
    const std::size_t dot = std::min(wanted.find('.'), wanted.size());
    for (const std::string_view section : {"mpi_hints", "variables"}) {
        if (edit_distance(wanted.substr(0, dot), section) <= 2) {
            guess = fmt::format("{}{}", section, dot < name.size() ? name.substr(dot) : ".NAME");
        }
    }
    fail(ErrorCode::settings, R"(unknown setting "{}"; did you mean "{}"?)", name, guess);
}

void assign(const Key& key, Settings& settings, std::string_view text) {
    try {
        key.parse(settings, text);
    } catch (const Error& error) {
        fail(ErrorCode::settings, "bad value {} for \"{}\"; {}", quoted(text), key.name, error.what());
    }
}

}  // namespace detail

std::string_view to_string(Format format) {
    return detail::format_names.at(static_cast<std::size_t>(format));
}

}  // namespace slabio
