#pragma once

#include <mpi.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <slabio/chunking.hpp>
#include <slabio/query.hpp>
#include <slabio/settings.hpp>

namespace slabio::cli {

// Those with a communicator are collective, and only rank 0 prints. A failure throws on every rank.

void info(std::optional<MPI_Comm> comm, const std::string& file, bool json);

/// Keys of the settings and their values, from a command's options.
using Overrides = std::map<std::string, std::string>;

struct CopyOptions {
    std::string input;
    std::string output;
    std::string config;
    Overrides overrides;
    bool skip_unreadable = false;
    bool fill_is_missing = false;
    bool progress = false;
};
/// It unsets the SLABIO_* variables for the rest of the process.
void copy(MPI_Comm parent, const CopyOptions& options);

/// Also throws if a cell is missing or wrong, once it has named them all.
void verify(MPI_Comm comm, const std::string& file, bool json, bool progress);

struct FindOptions {
    std::string file;
    std::string variable;
    ValueRange range;
    bool json = false;
};
void find(std::optional<MPI_Comm> comm, const FindOptions& options);

struct MapOptions {
    std::string file;
    std::string variable;
    std::string output;  ///< empty: text for a terminal
    std::optional<std::size_t> step;
    std::vector<std::string> axes;
};
void map(std::optional<MPI_Comm> comm, const MapOptions& options);

struct TuneOptions {
    std::string directory;
    Shape shape;
    Type type = Type::float64;
    std::string like;  ///< a file whose arrays take the place of `shape` and `type`
    ChunkHints hints;
    Format format = Format::automatic;
    std::string config;
    Overrides overrides;
    double seconds = 30;
    std::string output = "slabio.toml";  ///< "-": the standard output
    bool json = false;
};
/// For the rest of the process, it catches the signals that ask it to end, and unsets SLABIO_* variables.
void tune(MPI_Comm parent, const TuneOptions& options);

/// Also throws if the file system lacks something that slabio needs, once it has tried all. For the rest of
/// the process, it catches the signals that ask it to end.
void check(MPI_Comm parent, const std::string& directory);

struct RunOptions {
    bool strict = false;
    bool report = false;
    std::vector<std::string> command;
};
/// Becomes the program, or gives the status to exit with.
int run(RunOptions options);

void unlock(const std::string& file);

void chunks(const Shape& shape, Type type, const ChunkHints& hints, bool json);

}  // namespace slabio::cli
