#pragma once

#include <CLI/CLI.hpp>
#include <string>

#include "cli/commands.hpp"

namespace slabio::cli {

/// What the command line gives, for whichever command it names.
struct Arguments {
    std::string file;
    bool json = false;
    bool progress = false;
    CopyOptions copy;
    FindOptions find;
    MapOptions map;
    TuneOptions tune;
    RunOptions run;
    Shape shape;
    Type type = Type::float32;
    ChunkHints hints;
};

/// Adds the commands and their options, which `app` then parses into `given`.
void describe_commands(CLI::App& app, Arguments& given);

}  // namespace slabio::cli
