// Particles drift through a periodic square, and each step deposits their mass on a grid. A rank holds a
// block of the grid with a rim of one cell. What falls on the rim belongs to its neighbours, and is added
// into their blocks.
//
//     mpiexec -n 4 particles density.nc 10
#include <array>
#include <cmath>

#include <slabio/slabio.hpp>

#include "example_main.hpp"

namespace {

constexpr std::size_t grid_side = 48;
constexpr std::size_t particle_count = 20000;

/// In cells. The particles start on a spiral, and move outwards and to the right.
std::array<double, 2> position(std::size_t particle, std::size_t step) {
    const double angle = 2.399963 * static_cast<double>(particle);
    const auto time = static_cast<double>(step);
    const double radius = std::sqrt(static_cast<double>(particle) / particle_count) * (10 + 2 * time);
    const auto wrapped = [](double place) { return place - grid_side * std::floor(place / grid_side); };
    return {wrapped(20 + radius * std::sin(angle)), wrapped(30 + 3 * time + radius * std::cos(angle))};
}

/// This rank's block of the grid. Its window has the block and, around that, the rim.
class Patch {
public:
    explicit Patch(MPI_Comm grid)
        : box(block_in(grid)),
          neighbours_(slabio::Neighbourhood::with_diagonals(grid)),
          window_(neighbours_, {box.count[0] + 2, box.count[1] + 2}) {}

    /// The block without its rim.
    slabio::View<double> inside() { return cells({{1, 1}, box.count}); }

    /// A particle in this block is a square of one cell, shared among the four cells that it covers.
    void deposit(std::size_t step) {
        std::ranges::fill(window_.cells(), 0.0);
        for (std::size_t particle = 0; particle < particle_count; ++particle) {
            const std::array<double, 2> place = position(particle, step);
            const double y = place[0] - static_cast<double>(box.start[0]);
            const double x = place[1] - static_cast<double>(box.start[1]);
            if (y >= 0 && y < static_cast<double>(box.count[0]) && x >= 0 &&
                x < static_cast<double>(box.count[1])) {
                const double row = std::floor(y + 0.5);
                const double column = std::floor(x + 0.5);
                const double down = y + 0.5 - row;
                const double right = x + 0.5 - column;
                double* corner = &cell(static_cast<std::size_t>(row), static_cast<std::size_t>(column));
                corner[0] += (1 - down) * (1 - right);
                corner[1] += (1 - down) * right;
                corner[pitch()] += down * (1 - right);
                corner[pitch() + 1] += down * right;
            }
        }
    }

    /// Adds the rim's four sides and four corners into the neighbours' edges.
    void share_rim() {
        for (const int dy : {-1, 0, 1}) {
            for (const int dx : {-1, 0, 1}) {
                if (dy != 0 || dx != 0) {
                    share_towards({dy, dx});
                }
            }
        }
        window_.fence();  // It waits for these neighbours, and no other rank.
    }

    slabio::Box box;

private:
    static slabio::Box block_in(MPI_Comm grid) {
        std::array<int, 2> ranks{};
        std::array<int, 2> periodic{};
        std::array<int, 2> place{};
        MPI_Cart_get(grid, 2, ranks.data(), periodic.data(), place.data());
        slabio::Box block;
        for (std::size_t d = 0; d < 2; ++d) {
            const auto edge = [&](int i) {
                return grid_side * static_cast<std::size_t>(i) / static_cast<std::size_t>(ranks.at(d));
            };
            block.start.push_back(edge(place.at(d)));
            block.count.push_back(edge(place.at(d) + 1) - block.start[d]);
        }
        return block;
    }

    void share_towards(const std::vector<int>& offsets) {
        const slabio::Neighbour neighbour = *neighbours_.towards(offsets);
        slabio::Box rim{{1, 1}, box.count};
        slabio::Box edge = rim;
        for (std::size_t d = 0; d < 2; ++d) {
            if (offsets[d] != 0) {
                rim.start[d] = offsets[d] < 0 ? 0 : box.count[d] + 1;
                edge.start[d] = offsets[d] < 0 ? window_.shape(neighbour)[d] - 2 : 1;
                rim.count[d] = edge.count[d] = 1;
            }
        }
        window_.accumulate(neighbour, edge, cells(rim));
    }

    [[nodiscard]] std::size_t pitch() const { return window_.shape()[1]; }
    double& cell(std::size_t row, std::size_t column) { return window_.data()[row * pitch() + column]; }
    slabio::View<double> cells(const slabio::Box& part) {
        return slabio::strided(&cell(part.start[0], part.start[1]), part.count, {pitch(), 1});
    }

    slabio::Neighbourhood neighbours_;
    slabio::Window<double> window_;
};

void simulate(const example::Call& call) {
    const std::string path = call.arguments.empty() ? "density.nc" : call.arguments[0];
    const std::size_t steps = example::count_at(call, 1, 10);

    std::array<int, 2> ranks{};
    const std::array<int, 2> periodic{1, 1};
    MPI_Dims_create(call.ranks, 2, ranks.data());
    if (static_cast<std::size_t>(ranks[0]) > grid_side) {
        throw std::runtime_error("the grid is too small for this number of ranks");
    }
    MPI_Comm grid = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, 2, ranks.data(), periodic.data(), 0, &grid);
    Patch patch(grid);
    MPI_Comm_free(&grid);

    slabio::Schema schema;
    const auto density = schema.variable<double>(
        "density", {schema.unlimited_dimension("time"), schema.dimension("y", grid_side),
                    schema.dimension("x", grid_side)});
    slabio::Writer writer(MPI_COMM_WORLD, path, schema);
    while (writer.steps() < steps) {
        patch.deposit(writer.next_step());
        patch.share_rim();
        writer.put(density, patch.box, patch.inside());
    }
    writer.close();
    if (call.rank == 0) {
        std::cout << path << " has " << steps << " steps of " << particle_count << " particles\n";
    }
}

}  // namespace

int main(int argc, char** argv) {
    return example::run(argc, argv, "particles", "[OUT [STEPS]]", 0, 2, simulate);
}
