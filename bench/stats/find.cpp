#include <fmt/format.h>

#include <memory>

#include <slabio/slabio.hpp>

#include "bench/machine.hpp"
#include "bench/matrix/contenders.hpp"
#include "bench/stats/parts.hpp"

namespace slabio::bench {
namespace {

namespace fs = std::filesystem;
using Cells = std::vector<Shape>;

constexpr std::size_t edge = 96;
/// Above any value of the matrix.
constexpr float spike = 1e7F;

/// One block in a hundred, spread over the matrix, has a spike in its last row's first cell.
bool has_spike(const Box& box) {
    const std::size_t row = box.start[0] / edge;
    return (row * (row + 1) / 2 + box.start[1] / edge) % 100 == 0;
}

void write_with_spikes(const fs::path& path, const Kernel& kernel, StatsLevel level) {
    Schema schema;
    const auto n = schema.dimension("n", kernel.size());
    const auto variable =
        schema.variable<Value>(kernel_name, {n, n}, {.block = {edge, edge}, .triangle = Triangle::lower});
    Writer writer(MPI_COMM_WORLD, path, schema, {.settings = {.stats = {.level = level}}});
    for (const auto& [box, values] : kernel.blocks()) {
        Span<Value> span = writer.span(variable, box);
        std::ranges::copy(values, span.begin());
        span[span.size() - box.count[1]] += has_spike(box) ? spike : 0;
        writer.put(std::move(span));
    }
    writer.close();
}

/// Whole rows of blocks, so that ranks have about as much of the triangle each.
Box own_rows(std::size_t size) {
    const auto row_of = [&](int rank) {
        const auto row =
            static_cast<std::size_t>(static_cast<double>(size) * std::sqrt(1.0 * rank / world_size()));
        return rank == world_size() ? size : row / edge * edge;
    };
    return {{row_of(world_rank()), 0}, {row_of(world_rank() + 1) - row_of(world_rank()), size}};
}

Cells spikes_in(const Box& rows) {
    Cells cells;
    for (std::size_t row = rows.start[0]; row < rows.start[0] + rows.count[0]; row += edge) {
        for (std::size_t column = 0; column <= row; column += edge) {
            if (has_spike({{row, column}, {}})) {
                cells.emplace_back(std::min(row + edge, rows.count[1]) - 1, column);
            }
        }
    }
    return cells;
}

Cells by_find(const Reader& reader, const Box& rows) {
    Cells cells;
    reader.find(reader.variable<Value>(kernel_name), {.above = spike / 2, .box = rows},
                [&](const Match& match) { cells.push_back(match.cell); });
    return cells;
}

/// What a program without `find` would do at best: it reads block by block, and looks at each from the cache.
Cells by_reading_all(const Reader& reader, const Box& rows) {
    const auto variable = reader.variable<Value>(kernel_name);
    Cells cells;
    std::vector<Value> values(edge * edge);
    for (std::size_t row = rows.start[0]; row < rows.start[0] + rows.count[0]; row += edge) {
        for (std::size_t column = 0; column <= row; column += edge) {
            const Box box{{row, column},
                          {std::min(edge, rows.count[1] - row), std::min(edge, rows.count[1] - column)}};
            const std::span block(values.data(), box.cells());
            reader.get(variable, box, block);
            const auto is_high = [](Value value) { return value.real() > spike / 2; };
            for (std::size_t left = static_cast<std::size_t>(std::ranges::count_if(block, is_high)), i = 0;
                 left > 0; ++i) {
                if (is_high(block[i])) {
                    cells.emplace_back(row + i / box.count[1], column + i % box.count[1]);
                    --left;
                }
            }
        }
    }
    return cells;
}

struct Searcher {
    std::string name;
    Cells (*search)(const Reader&, const Box&);
    StatsLevel level = StatsLevel::on;
    bool times_opening = false;
};

Contender contender_of(const Searcher& searcher, const Kernel& kernel, bool cached) {
    const auto found = std::make_shared<Cells>();
    const auto reader = std::make_shared<std::optional<Reader>>();
    const Box rows = own_rows(kernel.size());
    const auto run = [=](const fs::path& path) {
        *found = searcher.search(*reader ? **reader : reader->emplace(MPI_COMM_WORLD, path), rows);
    };
    const auto check = [=](const fs::path& /*path*/) {
        reader->reset();
        if (std::exchange(*found, {}) != spikes_in(rows)) {
            throw std::runtime_error("it found other cells than the spikes");
        }
    };
    const auto prepare = [=, &kernel](const fs::path& path) {
        write_with_spikes(path, kernel, searcher.level);
        set_cached(path, cached);
        if (!searcher.times_opening) {
            reader->emplace(MPI_COMM_WORLD, path);
        }
    };
    return {searcher.name + (cached ? "-cached" : ""), ".nc", run, check, prepare};
}

}  // namespace

Report run_find(const Options& options) {
    const Kernel kernel(options.size, {edge});
    std::vector<Contender> contenders;
    std::vector<Goal> goals;
    for (const bool cached : {false, true}) {
        contenders.push_back(contender_of({"open-and-find", by_find, StatsLevel::on, true}, kernel, cached));
        const std::string find = contenders.back().name;
        contenders.push_back(contender_of({"find", by_find}, kernel, cached));
        for (const Searcher& full : {Searcher{"find-without-statistics", by_find, StatsLevel::off, true},
                                     Searcher{"get-and-loop", by_reading_all, StatsLevel::on, true}}) {
            contenders.push_back(contender_of(full, kernel, cached));
            goals.push_back({contenders.back().name, find, 20, false});
        }
    }
    return {
        "stats-find",
        fmt::format("a spike in 1% of the blocks of the lower triangle of {0} × {0} complex64, on {1} ranks, "
                    "medians of {2}",
                    options.size, world_size(), options.repeats),
        race(contenders, options.size * options.size * sizeof(Value), options), goals};
}

}  // namespace slabio::bench
