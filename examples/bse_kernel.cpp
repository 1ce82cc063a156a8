// Writes a Bethe-Salpeter kernel block by block from ranks with uneven shares, as Yambo does.
//
//     mpiexec -n 3 bse_kernel           computes a model kernel and writes kernel.nc
//     mpiexec -n 3 bse_kernel OUT       the same, to OUT: .nc, .h5 or .cdf5
//     mpiexec -n 3 bse_kernel IN OUT    rewrites the kernel of a Yambo database (ndb.BS_PAR_Q1)

#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <iostream>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <slabio/slabio.hpp>

#include "example_main.hpp"

namespace {

/// Where the values come from: a calculation, or a file that stands in for one.
template <class Real>
struct Source {
    std::vector<Real> energies;  ///< of each transition
    std::vector<int> table;      ///< k-point, valence band, conduction band and spins of each transition
    std::function<std::vector<std::complex<Real>>(const slabio::Box&)> block;

    [[nodiscard]] std::size_t size() const { return energies.size(); }
    [[nodiscard]] std::size_t table_width() const { return table.size() / size(); }
};

Source<float> model_source() {
    Source<float> source;
    for (int star = 1, first = 1; star <= 10; first += 2 * star++) {  // Stars of k-points differ in size.
        for (int valence = 1; valence <= 4; ++valence) {
            for (int conduction = 5; conduction <= 8; ++conduction) {
                for (int k = first; k < first + 2 * star; ++k) {
                    source.table.insert(source.table.end(), {k, valence, conduction, 1, 1});
                    source.energies.push_back(0.04F * static_cast<float>(conduction - valence) +
                                              0.002F * static_cast<float>(star));
                }
            }
        }
    }
    source.block = [](const slabio::Box& box) {
        std::vector<std::complex<float>> values;
        for (std::size_t row = box.start[0]; row < box.start[0] + box.count[0]; ++row) {
            for (std::size_t column = box.start[1]; column < box.start[1] + box.count[1]; ++column) {
                const float distance = static_cast<float>(row) - static_cast<float>(column);
                values.push_back(-std::polar(0.01F / (1 + std::abs(distance)), 0.1F * distance));
            }
        }
        return values;
    };
    return source;
}

template <class Real>
Source<Real> file_source(const slabio::Reader& reader) {
    const auto kernel = reader.variable<std::complex<Real>>("BSE_RESONANT");
    Source<Real> source{reader.read(reader.variable<Real>("BS_EH_ENERGIES")),
                        reader.read(reader.variable<int>("BS_TABLE")),
                        [&reader, kernel](const slabio::Box& box) { return reader.read(kernel, box); }};
    if (source.size() == 0 || kernel.shape != slabio::Shape{source.size(), source.size()} ||
        source.table_width() < 3 || source.table.size() % source.size() != 0) {
        throw std::runtime_error(
            "BSE_RESONANT, BS_EH_ENERGIES and BS_TABLE do not count the same transitions");
    }
    return source;
}

/// Where each group of transitions starts, and the last one ends. The transitions of each irreducible
/// k-point, which run through the pairs of bands once, are split among the ranks.
template <class Real>
std::vector<std::size_t> group_edges(const Source<Real>& source, std::size_t ranks) {
    const auto bands = [&](std::size_t transition) {
        const int* row = &source.table[transition * source.table_width()];
        return std::pair(row[1], row[2]);
    };
    std::vector<std::size_t> edges{0};
    for (std::size_t begin = 0, end = 0; begin < source.size(); begin = end) {
        do {
            ++end;
        } while (end < source.size() && bands(end) >= bands(end - 1));
        for (std::size_t part = 1; part <= ranks; ++part) {
            edges.push_back(begin + (end - begin) * part / ranks);
        }
    }
    edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
    return edges;
}

/// A block is a pair of groups. Rank 0 gets half as many again as the others.
std::vector<slabio::Box> own_blocks(const std::vector<std::size_t>& edges, std::size_t rank,
                                    std::size_t ranks) {
    std::vector<slabio::Box> blocks;
    std::size_t number = 0;
    for (std::size_t i = 0; i + 1 < edges.size(); ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            if (number++ % (2 * ranks + 1) % ranks == rank) {
                blocks.push_back({{edges[i], edges[j]}, {edges[i + 1] - edges[i], edges[j + 1] - edges[j]}});
            }
        }
    }
    return blocks;
}

template <class Real>
void write_kernel(const Source<Real>& source, const std::string& path, int rank, int ranks) {
    const std::size_t width = source.table_width();
    slabio::Schema schema;
    const auto k = schema.dimension("BS_K_dim", source.size());
    const auto h = schema.dimension("BS_H_dim", source.size());
    const auto kernel =
        schema.variable<std::complex<Real>>("BSE_RESONANT", {k, k}, {.triangle = slabio::Triangle::lower});
    const auto energies = schema.variable<Real>("BS_EH_ENERGIES", {h});
    const auto table =
        schema.variable<int>("BS_TABLE", {h, schema.dimension("n_transition_variables", width)});

    const auto count = static_cast<std::size_t>(ranks);
    const auto mine = own_blocks(group_edges(source, count), static_cast<std::size_t>(rank), count);

    slabio::Writer writer(MPI_COMM_WORLD, path, schema);
    for (const slabio::Box& box : writer.plan(kernel, mine)) {
        if (box.start[0] == box.start[1]) {  // The owner of a diagonal block writes that group's side arrays.
            const std::size_t first = box.start[0];
            const std::size_t rows = box.count[0];
            writer.put(energies, {{first}, {rows}}, std::span(source.energies).subspan(first, rows));
            writer.put(table, {{first, 0}, {rows, width}},
                       std::span(source.table).subspan(first * width, rows * width));
        }
        writer.put(kernel, box, source.block(box));
    }
    writer.close();
    std::cout << "rank " + std::to_string(rank) + " wrote " + std::to_string(mine.size()) + " blocks to " +
                     path + "\n";
}

void run(const std::vector<std::string>& paths, int rank, int ranks) {
    if (paths.size() < 2) {
        write_kernel(model_source(), paths.empty() ? "kernel.nc" : paths[0], rank, ranks);
        return;
    }
    const slabio::Reader reader(MPI_COMM_WORLD, paths[0]);
    const slabio::VariableDefinition* energies = reader.schema().find_variable("BS_EH_ENERGIES");
    if (energies != nullptr && energies->type == slabio::Type::float64) {
        write_kernel(file_source<double>(reader), paths[1], rank, ranks);
    } else {
        write_kernel(file_source<float>(reader), paths[1], rank, ranks);
    }
}

}  // namespace

int main(int argc, char** argv) {
    return example::run(argc, argv, "bse_kernel", "[[IN] OUT]", 0, 2,
                        [](const example::Call& call) { run(call.arguments, call.rank, call.ranks); });
}
