#include "cli/check/trial_file.hpp"

#include <algorithm>

#include <slabio/slabio.hpp>

#include "support/fail.hpp"

namespace slabio::cli {
namespace {

constexpr std::size_t trial_steps = 3;
constexpr std::size_t cells_a_rank = 4096;

/// A rank's cells lie between the others'. Those of each `half` make a map with holes.
struct TrialCells {
    TrialCells(const detail::Communicator& comm, std::size_t step, std::size_t half, int owner) {
        const auto ranks = static_cast<std::size_t>(comm.size());
        for (std::size_t i = half; i < cells_a_rank; i += 2) {
            cells.push_back(i * ranks + static_cast<std::size_t>(owner));
            values.push_back(static_cast<double>(step * cells_a_rank * ranks + cells.back() + 1));
        }
    }

    std::vector<std::size_t> cells;
    std::vector<double> values;
};

void check_second_writer_is_refused(const std::filesystem::path& path, const Schema& schema) {
    try {
        Writer(MPI_COMM_SELF, path, schema, {.mode = Mode::create_new}).close();
    } catch (const Error& error) {
        if (error.code() == ErrorCode::locked) {
            return;
        }
    }
    detail::fail(ErrorCode::io, "the lock did not keep a second writer out");
}

}  // namespace

void write_and_verify(const Peers& peers, const std::filesystem::path& path) {
    const detail::Communicator& comm = peers.comm;
    const int neighbour = (comm.rank() + (comm.size() + 1) / 2) % comm.size();
    Schema schema;
    const auto field = schema.variable<double>(
        "field", {schema.unlimited_dimension("time"),
                  schema.dimension("x", cells_a_rank * static_cast<std::size_t>(comm.size()))});
    Writer writer(comm.handle(), path, schema);
    comm.all_or_none([&] {
        if (comm.rank() == peers.last) {
            check_second_writer_is_refused(path, schema);
        }
    });
    for (std::size_t step = 0; step < trial_steps; ++step) {
        writer.next_step();
        // First come wrong values for another rank's cells, which that then overwrites.
        for (const auto& [half, owner] : {std::pair(0U, neighbour), {1U, comm.rank()}, {0U, comm.rank()}}) {
            TrialCells own(comm, step, half, owner);
            if (owner != comm.rank()) {
                std::ranges::fill(own.values, -1);
            }
            Batch batch;
            batch.add(field, IndexMap(own.cells), own.values);
            writer.put_all(batch);
        }
    }
    writer.close();

    const Reader reader(comm.handle(), path);
    comm.all_or_none([&] {
        for (std::size_t i = 0; i < 2 * trial_steps; ++i) {
            const TrialCells wanted(comm, i / 2, i % 2, neighbour);
            if (reader.read(field, at_step(i / 2, IndexMap(wanted.cells))) != wanted.values) {
                detail::fail(ErrorCode::io, "step {} reads back with other values", i / 2);
            }
        }
    });
    if (const Verification found = slabio::verify(comm.handle(), path); !found.flaws.empty()) {
        detail::fail(ErrorCode::io, "{} of its blocks are missing or lack their checksums",
                     found.flaws.size());
    }
}

}  // namespace slabio::cli
