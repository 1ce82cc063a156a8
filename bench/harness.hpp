#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <slabio/shape.hpp>

#include "comm/info.hpp"
#include "support/median.hpp"

namespace slabio::bench {

enum class Places { by_case, disk, tmpfs, both };

struct Options {
    std::filesystem::path directory = ".";
    std::size_t size = 12288;     ///< the matrix's side
    std::size_t rows = 16384;     ///< of the interleaved variable, and of a reduced column
    std::size_t steps = 10;       ///< of the climate history
    std::string maps;             ///< the path of E3SM's maps; empty: made-up ones
    std::size_t length = 3000;    ///< of the series
    std::size_t count = 1000;     ///< of small files
    std::size_t planes = 64;      ///< of a rank's field in the time loop
    std::size_t pace = 600;       ///< the microseconds by which uneven blocks differ
    std::size_t epochs = 5000;    ///< of a neighbour window
    std::size_t kernel = 147456;  ///< the side of the matrix that simulated ranks plan
    std::vector<std::size_t> simulated_ranks{1000, 10'000, 100'000};
    std::size_t largest = SIZE_MAX;  ///< side in the experiment with chunks
    std::size_t repeats = 5;
    std::string only;          ///< a shell pattern for the contenders' names
    std::string shapes = "*";  ///< the same for those of the case `shapes`
    std::filesystem::path tmpfs = "/dev/shm";
    Places on = Places::by_case;

    [[nodiscard]] bool wants(const std::string& contender) const;
};

/// A peer's settings: its defaults, or the fastest that were found and that keep the comparison fair.
enum class Tuning { defaults, best };

using detail::Hints;

/// PnetCDF's best. ROMIO's default is one aggregator a node.
inline Hints every_rank_aggregates() {
    return {{"cb_config_list", "*:*"}, {"cb_buffer_size", "67108864"}};
}

/// One way to do a workload. All its functions are collective.
struct Contender {
    std::string name;
    std::string extension;
    /// Timed, from before the open until the file is closed and, if it was written, durable.
    std::function<void(const std::filesystem::path&)> run;
    /// Not timed. Throws unless the file, or the memory that was read into, holds the workload.
    std::function<void(const std::filesystem::path&)> check;
    /// Not timed. Makes the file that is to be read.
    std::function<void(const std::filesystem::path&)> prepare{};
    std::size_t scale = 1;  ///< its size, in that of the workload
};

/// Marks a contender that has ten times the workload.
inline Contender tenfold(Contender contender) {
    contender.name += "-x10";
    contender.scale = 10;
    return contender;
}

/// The benchmark is linked with the library that `slabio run` preloads. That leaves all files to stock, but
/// for those of this contender.
Contender through_slabio_run(const std::string& name, Contender contender);

struct Result {
    std::string name;
    std::vector<double> seconds;  ///< of each run, in ascending order
    double extra_mib = 0;         ///< the largest growth of any rank's resident memory during a run
    std::optional<std::size_t> write_calls{};  ///< to the system, by all ranks in the last run

    void add(double run) { seconds.insert(std::upper_bound(seconds.begin(), seconds.end(), run), run); }
    [[nodiscard]] double median() const { return detail::median_of(seconds); }
};

/// In a goal, this stands for whichever of the raw writers has the least median.
inline constexpr const char* fastest_raw = "fastest raw";

/// A ratio of two contenders' medians, and the bound that it should keep.
struct Goal {
    std::string numerator;
    std::string denominator;
    double bound;
    bool at_most;
};

/// A figure that is no ratio of times, and the most that it should be.
struct Limit {
    std::string name;
    double value;
    double at_most;
};

/// A row of a table, for what is counted and not timed.
struct Figures {
    std::string name;
    std::vector<std::pair<std::string, double>> values;
};

struct Report {
    std::string workload;
    std::string description;
    std::vector<Result> results;
    std::vector<Goal> goals;
    std::size_t bytes = 0;  ///< that each contender goes through, where their bandwidth is what counts
    std::vector<Figures> figures{};
    std::vector<Limit> limits{};
};

double seconds_of(const std::function<void()>& work);

int world_rank();
int world_size();

/// Thrown on all ranks, before anything is written.
struct NoRoom : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// Collective. Runs the contenders in turn, `options.repeats` times, since only ratios within one run mean
/// anything on a shared disk.
std::vector<Result> race(const std::vector<Contender>& contenders, std::size_t file_bytes,
                         const Options& options);

}  // namespace slabio::bench
