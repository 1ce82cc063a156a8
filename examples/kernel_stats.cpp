// Computes a kernel straight into the writer's buffer, and then asks its statistics where it went wrong.
// The run is a poor one on purpose: it ends early, and one matrix element divides by zero.
#include <cmath>
#include <complex>

#include <slabio/slabio.hpp>

#include "example_main.hpp"

namespace {

using Value = std::complex<float>;

constexpr std::size_t edge = 48;
constexpr std::size_t groups = 24;

/// Transitions couple strongly to their neighbours, and to those a band away.
Value element(std::size_t row, std::size_t column) {
    const double apart = std::abs(static_cast<double>(row) - static_cast<double>(column));
    const double strength = std::exp(-apart / 70) + 0.05 * std::exp(-std::abs(apart - 480) / 40);
    const double occupation = row == 700 && column == 300 ? 0 : 1;
    return Value(std::polar(strength * (1.5 + std::cos(0.01 * static_cast<double>(row))), 0.1 * apart) *
                 occupation / occupation);
}

void write(const example::Call& call, const std::string& path) {
    slabio::Schema schema;
    const auto n = schema.dimension("transition", groups * edge);
    const auto kernel = schema.variable<Value>("kernel", {n, n},
                                               {.block = {edge, edge}, .triangle = slabio::Triangle::lower});

    std::vector<slabio::Box> mine;
    int turn = 0;
    for (std::size_t i = 0; i < groups; ++i) {
        for (std::size_t j = 0; j <= i; ++j) {
            if (turn < 262 && turn++ % call.ranks == call.rank) {
                mine.push_back({{i * edge, j * edge}, {edge, edge}});
            }
        }
    }
    slabio::Writer writer(MPI_COMM_WORLD, path, schema);
    for (const slabio::Box& box : writer.plan(kernel, mine)) {
        slabio::Span<Value> values = writer.span(kernel, box);
        for (std::size_t i = 0; i < values.size(); ++i) {
            values[i] = element(box.start[0] + i / edge, box.start[1] + i % edge);
        }
        writer.put(std::move(values));
    }
    writer.close();
}

void report(const slabio::Reader& reader) {
    const auto kernel = reader.variable<Value>("kernel");
    const slabio::Range real = reader.stats(kernel).real;
    std::cout << "real parts from " << slabio::to_double(real.min) << " to " << slabio::to_double(real.max)
              << "\n";
    const slabio::FindResult found = reader.find(kernel, {.nan = true});
    for (const slabio::Match& match : found.matches) {
        std::cout << "NaN in row " << match.cell[0] << ", column " << match.cell[1] << "\n";
    }
    std::cout << "read " << found.blocks_read << " of " << found.blocks << " blocks\n";
}

}  // namespace

int main(int argc, char** argv) {
    return example::run(argc, argv, "kernel_stats", "OUT", 1, 1, [](const example::Call& call) {
        write(call, call.arguments[0]);
        const slabio::Reader reader(MPI_COMM_WORLD, call.arguments[0]);
        if (call.rank == 0) {
            report(reader);
        }
    });
}
