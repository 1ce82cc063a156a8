#include <fmt/ranges.h>

#include <slabio/reader.hpp>
#include <slabio/writer.hpp>

#include "cli/commands.hpp"
#include "cli/progress_bar.hpp"
#include "comm/communicator.hpp"
#include "exchange/decisions.hpp"
#include "support/fail.hpp"
#include "support/scratch.hpp"

namespace slabio::cli {
namespace {

using namespace detail;

/// Less is copied before anyone could read a progress bar.
constexpr std::size_t long_work_bytes = 16 * mebibyte;

void check_can_copy(const Reader& reader, const CopyOptions& options) {
    const FileInfo& info = reader.info();
    if (std::error_code absent; std::filesystem::equivalent(options.input, options.output, absent)) {
        fail(ErrorCode::invalid_argument, "{}: the output is the same file as the input", options.output);
    }
    if (!info.problem.empty() && info.state != FileState::complete) {
        fail(ErrorCode::bad_file, "{}: cannot tell its data from its holes: {}", options.input, info.problem);
    }
    if (!info.unreadable.empty() && !options.skip_unreadable) {
        fail(ErrorCode::unsupported, "{}: cannot copy\n  {}\n--skip-unreadable copies the rest",
             options.input, fmt::join(info.unreadable, "\n  "));
    }
}

void tell_what_changed(const Reader& reader, const CopyOptions& options) {
    const FileInfo& info = reader.info();
    for (const std::string& thing : info.unreadable) {
        fmt::print(stderr, "slabio: left out {}\n", thing);
    }
    for (const std::string& dimension : info.unlimited) {
        fmt::print(stderr, "slabio: the unlimited dimension \"{}\" has a fixed length in the copy\n",
                   dimension);
    }
    if (info.state == FileState::partial || info.state == FileState::open) {
        fmt::print(stderr, "slabio: {} is incomplete; what it lacks, the copy lacks too\n", options.input);
    }
}

/// Visits this rank's share of the output's tiles. Whole tiles go straight to the file, with no exchange.
template <class Visit>
void for_own_tiles(const Communicator& comm, const Schema& schema, const Writer& writer, Visit visit) {
    int turn = 0;
    for (const VariableDefinition& variable : schema.variables()) {
        const Layout layout = layout_of(variable.shape, writer.chunks(variable), size_of(variable.type));
        layout.tiling.for_each_fragment(whole(variable.shape), [&](std::size_t, const Box& tile, const Box&) {
            if (turn == comm.rank()) {
                visit(variable, tile, tile.cells() * layout.cell_bytes);
            }
            turn = (turn + 1) % comm.size();
        });
    }
}

}  // namespace

void copy(MPI_Comm parent, const CopyOptions& options) {
    const Communicator comm(parent);
    const Reader reader(parent, options.input);
    comm.from_root([&] {
        check_can_copy(reader, options);
        return Bytes();
    });
    Writer writer(parent, options.output, reader.schema(), {.config_file = options.config});

    std::size_t share = 0;
    for_own_tiles(comm, reader.schema(), writer, [&](auto&, auto&, std::size_t bytes) { share += bytes; });
    const bool long_work = share >= long_work_bytes / static_cast<std::size_t>(comm.size());
    std::optional<Error> failure;
    try {
        ProgressBar bar("copying", share,
                        comm.is_root() && (options.progress || (long_work && ProgressBar::has_terminal())));
        Scratch scratch;
        for_own_tiles(comm, reader.schema(), writer,
                      [&](const AnyVariable& variable, const Box& tile, std::size_t bytes) {
                          for (const Box& box : reader.written(variable, tile)) {
                              std::byte* values = scratch.get(bytes);
                              reader.get(variable, box, variable.type, values, box.cells());
                              writer.put(variable, box, variable.type, values, box.cells());
                          }
                          bar.advance(bytes);
                      });
    } catch (const std::exception&) {
        failure = current_error();
    }
    writer.close();  // After a failed read, this leaves a file that says what it lacks.
    if (const auto error = comm.first_error(failure)) {
        fail(error->code(), "{}; {} is incomplete", error->what(), options.output);
    }
    if (comm.is_root()) {
        tell_what_changed(reader, options);
    }
}

}  // namespace slabio::cli
