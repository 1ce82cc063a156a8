#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <functional>

#include <slabio/settings.hpp>

#include "cli/arguments.hpp"
#include "cli/commands.hpp"
#include "cli/printing.hpp"
#include "interpose/stub/first_rank.h"
#include "settings/layers.hpp"
#include "settings/print.hpp"

namespace {

using namespace slabio;

constexpr int exit_failure = 1;
constexpr int exit_wrong_call = 2;

int status_of(const std::function<void()>& command, bool speaks = true) {
    try {
        command();
        if (std::fflush(stdout) != 0) {
            throw Error(ErrorCode::io, "cannot write to the standard output");
        }
        return 0;
    } catch (const std::exception& error) {
        if (speaks) {
            cli::say("{}", error.what());
        }
        return exit_failure;
    }
}

int status_under_mpi(const std::function<void()>& command) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int status = status_of(command, rank == 0);
    MPI_Finalize();
    return status;
}

/// For a command that is one rank's work. To start MPI would take longer than that, so only a job does.
int status_of_serial(const std::function<void(std::optional<MPI_Comm>)>& command) {
    return launched_rank() != nullptr ? status_under_mpi([&] { command(MPI_COMM_WORLD); })
                                      : status_of([&] { command(std::nullopt); });
}

int run(int argc, char** argv) {
    CLI::App app(
        "Run NetCDF programs on slabio; inspect, search, verify and convert NetCDF and HDF5 files; tune the "
        "settings.",
        "slabio");
    app.set_version_flag("--version", "slabio " SLABIO_VERSION);
    app.require_subcommand(0, 1);
    cli::Arguments given;
    cli::describe_commands(app, given);
    // What follows the name of a program to run is its own, whatever it looks like.
    char** const end = argv + argc;
    char** const program = argc > 1 && argv[1] == std::string_view("run")
                               ? std::find_if(argv + 2, end, [](const char* each) { return *each != '-'; })
                               : end;
    try {
        app.parse(program < end ? static_cast<int>(program + 1 - argv) : argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exit_wrong_call;
    }
    if (app.got_subcommand("run")) {
        given.run.command.assign(program, end);
        return cli::run(given.run);
    }
    if (app.got_subcommand("info")) {
        return status_of_serial([&](auto comm) { cli::info(comm, given.file, given.json); });
    }
    if (app.got_subcommand("copy")) {
        return status_under_mpi([&] { cli::copy(MPI_COMM_WORLD, given.copy); });
    }
    if (app.got_subcommand("verify")) {
        return status_under_mpi([&] { cli::verify(MPI_COMM_WORLD, given.file, given.json, given.progress); });
    }
    if (app.got_subcommand("find")) {
        return status_of_serial([&](auto comm) { cli::find(comm, given.find); });
    }
    if (app.got_subcommand("map")) {
        return status_of_serial([&](auto comm) { cli::map(comm, given.map); });
    }
    if (app.got_subcommand("tune")) {
        return status_under_mpi([&] { cli::tune(MPI_COMM_WORLD, given.tune); });
    }
    if (app.got_subcommand("check")) {
        return status_under_mpi([&] { cli::check(MPI_COMM_WORLD, given.file); });
    }
    if (app.got_subcommand("unlock")) {
        return status_of([&] { cli::unlock(given.file); });
    }
    if (app.got_subcommand("chunks")) {
        return status_of([&] { cli::chunks(given.shape, given.type, given.hints, given.json); });
    }
    if (app.got_subcommand("config")) {
        return status_of([&] {
            Settings settings;
            const std::set<std::string> chosen = detail::override_settings(settings, given.file);
            fmt::print("{}", detail::toml_to_start_from(settings, chosen));
        });
    }
    fmt::print(stderr, "{}", app.help());
    return exit_wrong_call;
}

}  // namespace

int main(int argc, char** argv) {
    try {
        return run(argc, argv);
    } catch (const std::exception& error) {
        static_cast<void>(std::fprintf(stderr, "slabio: %s\n", error.what()));
        return exit_failure;
    }
}
