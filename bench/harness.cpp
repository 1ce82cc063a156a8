#include "bench/harness.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <mpi.h>
#include <unistd.h>

#include <algorithm>

#include "bench/machine.hpp"
#include "cli/progress_bar.hpp"
#include "cli/scratch_folder.hpp"

namespace slabio::bench {
namespace {

namespace fs = std::filesystem;

double over_ranks(double value, MPI_Op operation) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, operation, MPI_COMM_WORLD);
    return value;
}

/// Also waits for the file system to finish with the removal, which would otherwise slow the next contender.
void remove_and_settle(const fs::path& path) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) {
        fs::remove_all(path);
        const int folder = open(path.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        syncfs(folder);
        close(folder);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

void run_once(const Contender& contender, const fs::path& folder, std::size_t file_bytes, Result& result) {
    // No name comes twice, since another node may remember the file that had it.
    const fs::path path =
        folder / fmt::format("{}-{}{}", contender.name, result.seconds.size(), contender.extension);
    if (contender.prepare) {
        contender.prepare(path);
    }
    warm_free_memory(2 * contender.scale * file_bytes / static_cast<std::size_t>(world_size()));
    const double resident = restart_peak_memory();
    const std::size_t calls_before = write_calls().value_or(0);
    MPI_Barrier(MPI_COMM_WORLD);
    result.add(over_ranks(seconds_of([&] { contender.run(path); }), MPI_MAX));
    result.extra_mib = std::max(result.extra_mib, over_ranks(peak_memory_mib() - resident, MPI_MAX));
    const auto calls = write_calls();
    const double all_calls = over_ranks(static_cast<double>(calls.value_or(0) - calls_before), MPI_SUM);
    if (calls) {
        result.write_calls = static_cast<std::size_t>(all_calls);
    }
    try {
        contender.check(path);
    } catch (const std::exception& error) {
        throw std::runtime_error(fmt::format("{} has wrong values: {}", contender.name, error.what()));
    }
    remove_and_settle(path);
}

}  // namespace

bool Options::wants(const std::string& contender) const {
    return only.empty() || fnmatch(only.c_str(), contender.c_str(), FNM_EXTMATCH) == 0;
}

double seconds_of(const std::function<void()>& work) {
    const double start = MPI_Wtime();
    work();
    return MPI_Wtime() - start;
}

int world_rank() {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int world_size() {
    int size = 0;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    return size;
}

std::vector<Result> race(const std::vector<Contender>& contenders, std::size_t file_bytes,
                         const Options& options) {
    std::vector<const Contender*> chosen;
    std::vector<Result> results;
    for (const Contender& contender : contenders) {
        if (options.wants(contender.name)) {
            chosen.push_back(&contender);
            results.push_back({contender.name, {}});
        }
    }
    if (chosen.empty()) {
        return {};
    }
    const std::size_t needed = file_bytes * std::ranges::max(chosen, {}, &Contender::scale)->scale;
    if (const std::size_t room = free_space(options.directory); room < needed) {
        throw NoRoom(fmt::format("it needs {} MiB in {}, which has {}", needed >> 20U,
                                 options.directory.string(), room >> 20U));
    }
    const cli::ScratchFolder folder(detail::Communicator(MPI_COMM_WORLD), options.directory, "slabio-bench");
    cli::ProgressBar bar("measuring", options.repeats * chosen.size(), world_rank() == 0);
    for (std::size_t repeat = 0; repeat < options.repeats; ++repeat) {
        for (std::size_t turn = 0; turn < chosen.size(); ++turn) {
            // Back and forth, so that nobody always follows the same contender.
            const std::size_t i = repeat % 2 == 0 ? turn : chosen.size() - 1 - turn;
            run_once(*chosen[i], folder.path(), file_bytes, results[i]);
            bar.advance(1);
        }
    }
    remove_and_settle(folder.path());
    return results;
}

Contender through_slabio_run(const std::string& name, Contender contender) {
    contender.name = name;
    contender.run = [run = contender.run](const std::filesystem::path& path) {
        setenv("SLABIO_RUN", "", 1);
        run(path);
        setenv("SLABIO_RUN", "strict", 1);
    };
    return contender;
}

}  // namespace slabio::bench
