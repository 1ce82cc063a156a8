#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <functional>

#include <slabio/settings.hpp>

#include "cli/commands.hpp"
#include "cli/numbers.hpp"
#include "settings/values.hpp"

namespace {

using namespace slabio;

constexpr int exit_failure = 1;
constexpr int exit_wrong_call = 2;

/// Adds an option whose text `read` turns into a value; bad text is a wrong call.
CLI::Option* add_parsed(CLI::App& command, const std::string& name, const std::string& kind,
                        const std::string& help, const std::function<void(const std::string&)>& read) {
    const auto on_text = [name, read](const std::string& text) {
        try {
            read(text);
        } catch (const Error& error) {
            throw CLI::ValidationError(name, fmt::format("bad value \"{}\"; {}", text, error.what()));
        }
    };
    return command.add_option_function<std::string>(name, on_text, help)->type_name(kind);
}

Type parse_type(const std::string& text) {
    constexpr std::array<detail::Alias, 3> aliases{{{"float", static_cast<std::size_t>(Type::float32)},
                                                    {"double", static_cast<std::size_t>(Type::float64)},
                                                    {"int", static_cast<std::size_t>(Type::int32)}}};
    return static_cast<Type>(detail::parse_choice(text, type_names, aliases));
}

void read_bands(const std::string& text, Transitions& transitions) {
    const Shape bands = detail::parse_shape(text);
    if (bands.size() != 2) {
        throw Error(ErrorCode::settings, "expected two numbers");
    }
    transitions.conduction_bands = bands[0];
    transitions.valence_bands = bands[1];
}

std::size_t parse_index(const std::string& text) {
    const Number number = cli::parse_number(text);
    if (!std::holds_alternative<std::int64_t>(number) || to_double(number) < 0) {
        throw Error(ErrorCode::invalid_argument, "expected a whole number from 0 on");
    }
    return static_cast<std::size_t>(std::get<std::int64_t>(number));
}

void describe_find(CLI::App& app, cli::FindOptions& given) {
    CLI::App& find = *app.add_subcommand(
        "find",
        "List the cells whose values lie in a range or are NaN, reading only the blocks that can match");
    find.add_option("FILE", given.file, "A NetCDF or HDF5 file")->required();
    find.add_option("VARIABLE", given.variable, "The variable's full name")->required();
    ValueRange& range = given.range;
    add_parsed(find, "--above", "X", "Values greater than X",
               [&](auto& text) { range.above = cli::parse_number(text); });
    add_parsed(find, "--below", "Y", "Values less than Y; with --above, those between the two",
               [&](auto& text) { range.below = cli::parse_number(text); });
    find.add_flag("--nan", range.nan, "NaNs, besides any range");
    add_parsed(find, "--part", "PART", "What is compared: either part (the default), real, imag or magnitude",
               [&](auto& text) {
                   constexpr std::array<std::string_view, 4> parts{"either", "real", "imag", "magnitude"};
                   range.part = static_cast<Part>(detail::parse_choice(text, parts, {}));
               });
    add_parsed(find, "--step", "N", "Only in this step", [&](auto& text) { range.step = parse_index(text); });
    add_parsed(find, "--limit", "N", "Stop after N matches",
               [&](auto& text) { range.limit = parse_index(text); });
    find.add_flag("--json", given.json, "Print JSON");
    find.callback([&] {
        if (!range.above && !range.below && !range.nan) {
            throw CLI::RequiredError("--above, --below or --nan");
        }
    });
}

void describe_map(CLI::App& app, cli::MapOptions& given) {
    CLI::App& map = *app.add_subcommand(
        "map", "Draw a variable's blocks by magnitude, with missing cells and NaNs marked, reading no data");
    map.add_option("FILE", given.file, "A file that slabio wrote, or is writing")->required();
    map.add_option("VARIABLE", given.variable, "The variable's full name")->required();
    add_parsed(map, "-o,--output", "FILE.svg", "Write SVG, to the standard output for -, and draw no text",
               [&](const std::string& text) {
                   if (text != "-" && !CLI::detail::to_lower(text).ends_with(".svg")) {
                       throw Error(ErrorCode::invalid_argument, "it gets SVG, so its name must end in .svg");
                   }
                   given.output = text;
               });
    add_parsed(map, "--step", "N", "Only this step", [&](auto& text) { given.step = parse_index(text); });
    map.add_option("--axes", given.axes, "The dimensions to draw, by name or number; by default the last two")
        ->type_name("DOWN,ACROSS")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->expected(1, 2);
}

struct Arguments {
    std::string file;
    bool json = false;
    bool progress = false;
    cli::CopyOptions copy;
    cli::FindOptions find;
    cli::MapOptions map;
    Shape shape;
    Type type = Type::float32;
    ChunkHints hints;
};

void describe_commands(CLI::App& app, Arguments& given) {
    const std::string progress_help = "Show the progress bar even without a terminal, as under mpiexec";
    CLI::App& info =
        *app.add_subcommand("info", "Show a file's variables, how much of each is written, and their ranges");
    info.add_option("FILE", given.file, "A NetCDF or HDF5 file")->required();
    info.add_flag("--json", given.json, "Print JSON");

    CLI::App& copy = *app.add_subcommand(
        "copy",
        "Copy any of the formats to any, choosing chunks and adding statistics; parallel under mpiexec");
    copy.add_option("IN", given.copy.input, "A NetCDF or HDF5 file")->required();
    copy.add_option("OUT", given.copy.output,
                    "HDF5 if it ends in .h5 or .hdf5, CDF-5 for .cdf5, else NetCDF-4")
        ->required();
    copy.add_option("--config", given.copy.config, "A settings file, in place of $SLABIO_CONFIG")
        ->type_name("FILE");
    copy.add_flag("--skip-unreadable", given.copy.skip_unreadable,
                  "Leave out what slabio cannot read, such as strings, instead of refusing the file");
    copy.add_flag("--progress", given.copy.progress, progress_help);

    CLI::App& verify = *app.add_subcommand("verify",
                                           "Check that every cell is written and has its checksum, and name "
                                           "those that are not; parallel under mpiexec");
    verify.add_option("FILE", given.file, "A file that slabio wrote")->required();
    verify.add_flag("--json", given.json, "Print JSON");
    verify.add_flag("--progress", given.progress, progress_help);

    describe_find(app, given.find);
    describe_map(app, given.map);

    CLI::App& chunks =
        *app.add_subcommand("chunks", "Show the chunk shape that slabio would choose, and why");
    add_parsed(chunks, "--shape", "N,N,...", "The array's shape", [&](auto& text) {
        given.shape = detail::parse_shape(text);
    })->required();
    add_parsed(chunks, "--type", "TYPE", "int8 to uint64, float32, float64, complex64, complex128 or char",
               [&](auto& text) { given.type = parse_type(text); })
        ->required();
    add_parsed(chunks, "--block", "N,N,...", "The shape in which the program writes",
               [&](auto& text) { given.hints.block = detail::parse_shape(text); });
    add_parsed(chunks, "--size", "SIZE", "As chunking.size: an edge, a shape or a rule",
               [&](auto& text) { given.hints.size = detail::parse_chunk_size(text); });
    add_parsed(chunks, "--bands", "NC,NV", "Conduction and valence bands, for the named rules",
               [&](auto& text) { read_bands(text, given.hints.transitions); });
    add_parsed(chunks, "--k-grid", "N,N,N", "The k-point grid, for the named rules",
               [&](auto& text) { given.hints.transitions.k_grid = detail::parse_shape(text); });
    chunks.add_flag("--json", given.json, "Print JSON");

    app.add_subcommand("config", "Print the settings in force, as TOML")
        ->add_option("FILE", given.file, "A settings file, in place of $SLABIO_CONFIG");
}

int status_of(const std::function<void()>& command, bool speaks = true) {
    try {
        command();
        if (std::fflush(stdout) != 0) {
            throw Error(ErrorCode::io, "cannot write to the standard output");
        }
        return 0;
    } catch (const std::exception& error) {
        if (speaks) {
            fmt::print(stderr, "slabio: {}\n", error.what());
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

int run(int argc, char** argv) {
    CLI::App app(
        "Inspect, search, verify and convert NetCDF-4, HDF5 and CDF-5 files, and try out slabio's settings.",
        "slabio");
    app.set_version_flag("--version", "slabio " SLABIO_VERSION);
    app.require_subcommand(0, 1);
    Arguments given;
    describe_commands(app, given);
    try {
        app.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
        return app.exit(error) == 0 ? 0 : exit_wrong_call;
    }
    if (app.got_subcommand("info")) {
        return status_under_mpi([&] { cli::info(MPI_COMM_WORLD, given.file, given.json); });
    }
    if (app.got_subcommand("copy")) {
        return status_under_mpi([&] { cli::copy(MPI_COMM_WORLD, given.copy); });
    }
    if (app.got_subcommand("verify")) {
        return status_under_mpi([&] { cli::verify(MPI_COMM_WORLD, given.file, given.json, given.progress); });
    }
    if (app.got_subcommand("find")) {
        return status_under_mpi([&] { cli::find(MPI_COMM_WORLD, given.find); });
    }
    if (app.got_subcommand("map")) {
        return status_under_mpi([&] { cli::map(MPI_COMM_WORLD, given.map); });
    }
    if (app.got_subcommand("chunks")) {
        return status_of([&] { cli::chunks(given.shape, given.type, given.hints, given.json); });
    }
    if (app.got_subcommand("config")) {
        return status_of([&] { fmt::print("{}", to_toml(load_settings({}, given.file))); });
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
