#include "cli/arguments.hpp"

#include <fmt/format.h>

#include <charconv>
#include <functional>

#include "cli/numbers.hpp"
#include "settings/keys.hpp"
#include "settings/values.hpp"
#include "support/spelling.hpp"

namespace slabio::cli {
namespace {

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
    const Number number = parse_number(text);
    if (!std::holds_alternative<std::int64_t>(number) || to_double(number) < 0) {
        throw Error(ErrorCode::invalid_argument, "expected a whole number from 0 on");
    }
    return static_cast<std::size_t>(std::get<std::int64_t>(number));
}

double parse_time_limit(const std::string& text) {
    double seconds = 0;
    const char* const end = text.data() + text.size();
    if (std::from_chars(text.data(), end, seconds).ptr != end || !(seconds > 0 && seconds <= 1e6)) {
        throw Error(ErrorCode::invalid_argument, "expected a number above 0, and up to a million");
    }
    return seconds;
}

Format parse_format(const std::string& text) {
    Settings settings;
    detail::find_key("file.format").parse(settings, text);
    return settings.file.format;
}

CLI::Option* add_shape(CLI::App& command, Shape& shape) {
    return add_parsed(command, "--shape", "N,N,...", "The array's shape",
                      [&](auto& text) { shape = detail::parse_shape(text); });
}

CLI::Option* add_type(CLI::App& command, Type& type) {
    return add_parsed(command, "--type", "TYPE",
                      "int8 to uint64, float32, float64, complex64, complex128 or char",
                      [&](auto& text) { type = parse_type(text); });
}

void add_hints(CLI::App& command, ChunkHints& hints) {
    add_parsed(command, "--block", "N,N,...", "The shape in which the program writes",
               [&](auto& text) { hints.block = detail::parse_shape(text); });
    add_parsed(command, "--bands", "NC,NV", "Conduction and valence bands, for the named rules",
               [&](auto& text) { read_bands(text, hints.transitions); });
    add_parsed(command, "--k-grid", "N,N,N", "The k-point grid, for the named rules",
               [&](auto& text) { hints.transitions.k_grid = detail::parse_shape(text); });
}

void add_config(CLI::App& command, const std::string& name, std::string& file) {
    command.add_option(name, file, "A settings file, in place of $SLABIO_CONFIG")->type_name("FILE");
}

void add_compression(CLI::App& command, Overrides& overrides) {
    const auto add = [&](const std::string& name, const std::string& kind, const std::string& key,
                         const std::string& help) {
        add_parsed(command, name, kind, fmt::format("{}, in place of {}", help, key),
                   [&overrides, key](const std::string& text) {
                       Settings trial;
                       detail::find_key(key).parse(trial, text);
                       overrides[key] = text;
                   });
    };
    add("--codec", "CODEC", "compression.codec", "none, deflate or zstd");
    add("--level", "N", "compression.level", "The codec's level");
    add("--shuffle", "BOOL", "compression.shuffle", "Whether bytes are shuffled first");
    add("--significant-bits", "N", "compression.significant_bits",
        "Round floats to N bits of mantissa, which loses the others");
}

void describe_find(CLI::App& app, FindOptions& given) {
    CLI::App& find = *app.add_subcommand(
        "find",
        "List the cells whose values lie in a range or are NaN, reading only the blocks that can match");
    find.add_option("FILE", given.file, "A NetCDF or HDF5 file")->required();
    find.add_option("VARIABLE", given.variable, "The variable's full name")->required();
    ValueRange& range = given.range;
    add_parsed(find, "--above", "X", "Values greater than X",
               [&](auto& text) { range.above = parse_number(text); });
    add_parsed(find, "--below", "Y", "Values less than Y; with --above, those between the two",
               [&](auto& text) { range.below = parse_number(text); });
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

void describe_map(CLI::App& app, MapOptions& given) {
    CLI::App& map = *app.add_subcommand(
        "map", "Draw a variable's blocks by magnitude, with missing cells and NaNs marked, reading no data");
    map.add_option("FILE", given.file, "A file that slabio wrote, or is writing")->required();
    map.add_option("VARIABLE", given.variable, "The variable's full name")->required();
    add_parsed(map, "-o,--output", "FILE.svg", "Write SVG, to the standard output for -, and draw no text",
               [&](const std::string& text) {
                   if (text != "-" && !detail::lower_case(text).ends_with(".svg")) {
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

void check_tune(const TuneOptions& given) {
    if (given.shape.empty() && given.like.empty()) {
        throw CLI::RequiredError("--shape or --like");
    }
    if (given.json && given.output == "-") {
        throw CLI::ExcludesError("--json", "-o -");
    }
    try {
        if (!given.shape.empty()) {
            choose_chunks(given.shape, given.type, given.hints);
        }
    } catch (const Error& error) {
        throw CLI::ValidationError("--shape", error.what());
    }
}

void describe_tune(CLI::App& app, TuneOptions& given) {
    CLI::App& tune = *app.add_subcommand(
        "tune",
        "Time chunk shapes, transports, routes and more, and write the best as a settings file; "
        "run it under mpiexec, as the program will be");
    tune.add_option("DIRECTORY", given.directory, "Where the program will write; it is left as it was")
        ->required();
    CLI::Option* shape = add_shape(tune, given.shape);
    CLI::Option* type = add_type(tune, given.type)->default_str(std::string(to_string(given.type)));
    tune.add_option("--like", given.like, "Tune for the arrays of this NetCDF or HDF5 file")
        ->type_name("FILE")
        ->excludes(shape, type);
    add_hints(tune, given.hints);
    tune.get_option("--bands")->needs("--k-grid");
    add_parsed(tune, "--format", "FORMAT",
               "netcdf4, hdf5 or cdf5; by default that of the settings or of --like, or netcdf4",
               [&](auto& text) { given.format = parse_format(text); });
    add_config(tune, "--config", given.config);
    add_compression(tune, given.overrides);
    add_parsed(tune, "--seconds", "S", "The time limit", [&](auto& text) {
        given.seconds = parse_time_limit(text);
    })->default_str(fmt::to_string(given.seconds));
    add_parsed(tune, "-o,--output", "FILE", "The settings file to write; - for the standard output",
               [&](const std::string& text) {
                   if (text.empty() || detail::lower_case(text).ends_with(".json")) {
                       throw Error(ErrorCode::invalid_argument,
                                   "it gets TOML, so it needs a name such as slabio.toml");
                   }
                   given.output = text;
               })
        ->default_str(given.output);
    tune.add_flag("--json", given.json, "Print the comparison as JSON");
    tune.callback([&] { check_tune(given); });
}

}  // namespace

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
    add_config(copy, "--config", given.copy.config);
    add_compression(copy, given.copy.overrides);
    copy.add_flag(
        "--skip-unreadable", given.copy.skip_unreadable,
        "Leave out what slabio cannot read, or OUT's format cannot hold, instead of refusing the file");
    copy.add_flag("--fill-is-missing", given.copy.fill_is_missing,
                  "Leave out the cells that hold the fill value, so that a resume computes them");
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
    add_shape(chunks, given.shape)->required();
    add_type(chunks, given.type)->required();
    add_hints(chunks, given.hints);
    add_parsed(chunks, "--size", "SIZE", "As chunking.size: an edge, a shape or a rule",
               [&](auto& text) { given.hints.size = detail::parse_chunk_size(text); });
    chunks.add_flag("--json", given.json, "Print JSON");

    add_config(*app.add_subcommand("config", "Print the settings in force, as TOML"), "FILE", given.file);
    describe_tune(app, given.tune);

    app.add_subcommand("check",
                       "Try what slabio relies on between nodes, and say which settings follow; run it under "
                       "mpiexec, on two nodes or more")
        ->add_option("DIRECTORY", given.file, "Where the program will write; it is left as it was")
        ->required();
    CLI::App* run = app.add_subcommand(
        "run", "Run an unchanged NetCDF or PnetCDF program, with its parallel files written by slabio");
    run->add_flag("--strict", given.run.strict,
                  "Have each put in the file when it returns, which leaves all files to the stock library");
    run->add_flag("--report", given.run.report,
                  "Tell for each file which way it went and why, and the time in its calls");
    run->add_option("PROGRAM", given.run.command, "The program and its arguments")->required();
    app.add_subcommand("unlock", "Clear the lock of a dead writer on a shared file system")
        ->add_option("FILE", given.file, "The file that it was writing")
        ->required();
}

}  // namespace slabio::cli
