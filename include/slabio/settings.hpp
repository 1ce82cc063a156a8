#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <slabio/chunking.hpp>

namespace slabio {

enum class Format { automatic, netcdf4, hdf5, cdf5, netcdf4_classic, cdf2, cdf1 };
enum class Fill { automatic, none, unwritten, first };
enum class SyncMode { min_blocks, independent, off };
/// Which checkpoints finish while the program goes on: the scheduled ones but for a rank's last, those of
/// `next_step` too, or none.
enum class Background { automatic, on, off };
enum class StatsLevel { on, gpu_only, off };
enum class Route { automatic, exchange, collective };
enum class Transport { automatic, posix, direct, mpiio };
enum class Codec { none, deflate, zstd };

std::string_view to_string(Format format);

struct FileSettings {
    Format format = Format::automatic;
    Fill fill = Fill::automatic;
    /// Whether a node sees at once what another has written; empty: "auto".
    std::optional<bool> coherent{};
    /// The seconds of silence after which a writer on a shared file system counts as dead; 0: never.
    double lock_timeout = 20;
    /// If false, an HDF5 file has just the program's datasets, and none for its dimensions.
    bool dimension_scales = true;
    /// Whether a variable that grows gets all its chunks as it does, written or not. Parallel HDF5 needs that
    /// to add to it.
    bool early_allocation = false;
    /// The bytes by which `define` and `attribute` can lengthen a classic file's header before values must
    /// move.
    std::size_t header_room = std::size_t{16} << 10U;
};

struct ChunkingSettings {
    ChunkSize size{};
};

struct SyncSettings {
    SyncMode mode = SyncMode::min_blocks;
    std::size_t checkpoints = 20;
    bool checksums = true;
    std::size_t warn_after = 20;  ///< seconds that a rank waits for others before it says so; 0: never
    Background background = Background::automatic;
    double min_interval = 0;  ///< seconds; `next_step` makes no checkpoint sooner than this after the last
    double max_interval =
        600;  ///< seconds; a put that comes later than this after the last checkpoint makes one
};

struct StatsSettings {
    StatsLevel level = StatsLevel::on;
    std::optional<std::size_t> threads{};  ///< empty: "auto"
    bool actual_range = false;             ///< whether `close` writes that attribute
};

struct WriteSettings {
    std::size_t buffer = std::size_t{64} << 20U;  ///< bytes
    Route route = Route::automatic;
    std::optional<std::size_t> aggregators{};  ///< empty: "auto"
    Transport transport = Transport::automatic;
};

struct CompressionSettings {
    Codec codec = Codec::none;
    std::optional<std::size_t> level{};  ///< empty: "auto"
    bool shuffle = true;
    /// Floats are rounded to this many bits of mantissa, which loses the others; 0: they keep all.
    std::size_t significant_bits = 0;
};

struct ProfileSettings {
    std::string path{};
};

/// `[variables."PATTERN"]`: other settings for the variables that match a shell pattern.
struct VariableSettings {
    std::string pattern{};
    /// Keys of the sections chunking, stats and compression, such as {"stats.level", "off"}.
    std::map<std::string, std::string> values{};
};

/// The settings file as a struct, member for member.
struct Settings {
    FileSettings file{};
    ChunkingSettings chunking{};
    SyncSettings sync{};
    StatsSettings stats{};
    WriteSettings write{};
    CompressionSettings compression{};
    ProfileSettings profile{};
    std::map<std::string, std::string> mpi_hints{};
    std::vector<VariableSettings> variables{};  ///< later patterns win
};

/// `base`, overridden by a TOML or JSON file and then by the SLABIO_* environment variables.
/// The file is `config_file` or, if that is empty, the one that SLABIO_CONFIG names.
Settings load_settings(const Settings& base = {}, const std::filesystem::path& config_file = {});

/// The settings with the patterns that match this variable applied.
Settings settings_for(const Settings& settings, const std::string& variable);

/// A settings file that reads back as `settings`.
std::string to_toml(const Settings& settings);

}  // namespace slabio
