#include <mpi.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <iostream>
#include <map>
#include <thread>

#include "bench/cases.hpp"
#include "bench/report.hpp"
#include "cli/signals.hpp"

namespace {

using namespace slabio::bench;

int run(int argc, char** argv) {
    CLI::App app("Times slabio beside its peers. Run it under mpiexec, on an otherwise idle machine.",
                 "slabio-bench");
    std::string workload;
    std::string directory = ".";
    bool json = false;
    Options options;
    app.add_option("CASE", workload, "The workload")->required()->check(CLI::IsMember(case_names()));
    app.add_option("MAPS,--maps", options.maps,
                   "For climate: a file of E3SM's maps, such as map_f_case_16p.nc")
        ->check(CLI::ExistingFile);
    app.add_flag("--json", json, "Print JSON");
    app.add_option("--directory", directory, "Where to write")
        ->capture_default_str()
        ->check(CLI::ExistingDirectory);
    app.add_option(
           "--on", options.on,
           "For matrix, interleaved and climate: whether to write in --directory, in --tmpfs or in both; "
           "by default both for all, and else the first")
        ->transform(CLI::CheckedTransformer(std::map<std::string, Places>{{"disk", Places::disk},
                                                                          {"tmpfs", Places::tmpfs},
                                                                          {"both", Places::both}})
                        .description(""))
        ->type_name("disk|tmpfs|both");
    app.add_option("--tmpfs", options.tmpfs, "A file system in memory")
        ->capture_default_str()
        ->check(CLI::ExistingDirectory);
    app.add_option("--size", options.size,
                   "For matrix, compress, read, checkpoints, resume, stats and fortran: the matrix's side")
        ->capture_default_str()
        ->check(CLI::Range(1, 1 << 20));
    app.add_option("--largest", options.largest,
                   "For chunks: the largest side, if less than the machine holds")
        ->check(CLI::Range(256, 1 << 30));
    app.add_option("--rows", options.rows, "For interleaved and reduce: the rows, of 4 and 32 KiB a rank")
        ->capture_default_str()
        ->check(CLI::Range(1, 500'000));
    app.add_option("--steps", options.steps, "For climate: the steps")
        ->capture_default_str()
        ->check(CLI::Range(1, 100'000));
    app.add_option("--length", options.length, "For series: the steps")
        ->capture_default_str()
        ->check(CLI::Range(1, 1'000'000));
    app.add_option("--count", options.count, "For small: the files, the iterations and half the variables")
        ->capture_default_str()
        ->check(CLI::Range(5, 10'000));
    app.add_option("--planes", options.planes, "For loop and compress: a rank's planes of 256 × 256")
        ->capture_default_str()
        ->check(CLI::Range(1, 4096));
    app.add_option("--pace", options.pace,
                   "For uneven: the microseconds by which a block differs from the next")
        ->capture_default_str()
        ->check(CLI::Range(0, 1'000'000));
    app.add_option("--epochs", options.epochs, "For neighbours: the epochs of a run")
        ->capture_default_str()
        ->check(CLI::Range(1, 10'000'000));
    app.add_option("--kernel", options.kernel, "For scale: the matrix's side")
        ->capture_default_str()
        ->check(CLI::Range(1, 1 << 20));
    app.add_option("--ranks", options.simulated_ranks, "For scale: the numbers of ranks to simulate")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->capture_default_str()
        ->check(CLI::Range(2, 10'000'000));
    app.add_option("--repeats", options.repeats, "Runs of each contender")
        ->capture_default_str()
        ->check(CLI::Range(1, 1000));
    app.add_option("--only", options.only, "A shell pattern for the contenders, such as '@(raw|slabio*)'");
    app.add_option("--shapes", options.shapes, "Only the shapes whose names match this shell pattern");
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return (world_rank() == 0 ? app.exit(error) : error.get_exit_code()) == 0 ? 0 : 2;
    }
    options.directory = directory;
    std::vector<Report> reports;
    run_case(workload, options, [&](const Report& report) {
        if (world_rank() != 0 ||
            (!options.only.empty() && report.results.empty() && report.figures.empty())) {
            return;
        }
        reports.push_back(report);
        if (!json) {
            print_table(report);
        }
    });
    if (world_rank() == 0 && reports.empty()) {
        throw std::runtime_error("no contender's name matches \"" + options.only + "\"");
    }
    if (world_rank() == 0 && json) {
        print_json(reports);
    }
    return 0;
}

}  // namespace

int main(int argc, char** argv) {
    setenv("SLABIO_RUN", "strict", 1);  // See through_slabio_run.
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    slabio::cli::catch_signals(slabio::cli::Interruption::ends_the_process);
    int status = 1;
    try {
        status = run(argc, argv);
    } catch (const std::exception& error) {
        std::cerr << "slabio-bench: " << error.what() << '\n';
        std::this_thread::sleep_for(
            std::chrono::milliseconds(200));  // An abort cuts off the launcher's output.
        MPI_Abort(MPI_COMM_WORLD, 1);         // The other ranks may be inside a peer's collective call.
    }
    MPI_Finalize();
    return status;
}
