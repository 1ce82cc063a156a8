// Heat spreads through a periodic cube. Each rank holds a block of it with a layer of ghost cells, and writes
// the inside of that block, where it lies, in every step.
//
//     mpiexec -n 4 stencil heat.nc 10
//
// If the file exists the run goes on from its last whole step, on any number of ranks.
#include <array>

#include <slabio/slabio.hpp>

#include "example_main.hpp"

namespace {

constexpr std::size_t side = 24;
constexpr std::size_t iterations_a_step = 5;
constexpr double diffusion = 0.1;

/// This rank's block of the cube.
class Block {
public:
    explicit Block(int ranks) {
        std::array<int, 3> grid{};
        std::array<int, 3> place{};
        const std::array<int, 3> periodic{1, 1, 1};
        MPI_Dims_create(ranks, 3, grid.data());
        if (static_cast<std::size_t>(grid[0]) > side) {
            throw std::runtime_error("the cube is too small for this number of ranks");
        }
        MPI_Cart_create(MPI_COMM_WORLD, 3, grid.data(), periodic.data(), 0, &comm_);
        int rank = 0;
        MPI_Comm_rank(comm_, &rank);
        MPI_Cart_coords(comm_, rank, 3, place.data());
        for (std::size_t d = 0; d < 3; ++d) {
            const auto edge = [&](int i) {
                return side * static_cast<std::size_t>(i) / static_cast<std::size_t>(grid.at(d));
            };
            box.start.push_back(edge(place.at(d)));
            box.count.push_back(edge(place.at(d) + 1) - box.start[d]);
        }
        pitch_ = {(box.count[1] + 2) * (box.count[2] + 2), box.count[2] + 2, 1};
        cells_.resize((box.count[0] + 2) * pitch_[0]);
    }
    ~Block() { MPI_Comm_free(&comm_); }
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    /// The block without its ghost cells.
    slabio::View<double> inside() {
        return slabio::strided(&cells_[pitch_[0] + pitch_[1] + 1], box.count, {pitch_[0], pitch_[1], 1});
    }

    /// A hot brick in one corner.
    void light() {
        for_each_cell([&](std::size_t at, std::size_t z, std::size_t y, std::size_t x) {
            cells_[at] = z < side / 2 && y < side / 3 && x < side / 4 ? 100 : 0;
        });
    }

    void iterate() {
        for (int d = 0; d < 3; ++d) {
            swap_faces(d);
        }
        const std::vector<double> old = cells_;
        for_each_cell([&](std::size_t at, std::size_t, std::size_t, std::size_t) {
            double around = 0;
            for (const std::size_t pitch : pitch_) {
                around += old[at - pitch] + old[at + pitch];
            }
            cells_[at] = old[at] + diffusion * (around - 6 * old[at]);
        });
    }

    slabio::Box box;

private:
    template <class Visit>
    void for_each_cell(Visit visit) {
        for (std::size_t z = 0; z < box.count[0]; ++z) {
            for (std::size_t y = 0; y < box.count[1]; ++y) {
                for (std::size_t x = 0; x < box.count[2]; ++x) {
                    visit((z + 1) * pitch_[0] + (y + 1) * pitch_[1] + x + 1, box.start[0] + z,
                          box.start[1] + y, box.start[2] + x);
                }
            }
        }
    }

    void swap_faces(int dimension) {
        const auto d = static_cast<std::size_t>(dimension);
        const std::size_t pitch = pitch_[d];
        const std::size_t last = box.count[d] * pitch;
        const std::size_t layers = last + 2 * pitch;
        MPI_Datatype face = MPI_DATATYPE_NULL;
        MPI_Type_vector(static_cast<int>(cells_.size() / layers), static_cast<int>(pitch),
                        static_cast<int>(layers), MPI_DOUBLE, &face);
        MPI_Type_commit(&face);
        int below = 0;
        int above = 0;
        MPI_Cart_shift(comm_, dimension, 1, &below, &above);
        MPI_Sendrecv(&cells_[last], 1, face, above, 0, cells_.data(), 1, face, below, 0, comm_,
                     MPI_STATUS_IGNORE);
        MPI_Sendrecv(&cells_[pitch], 1, face, below, 0, &cells_[last + pitch], 1, face, above, 0, comm_,
                     MPI_STATUS_IGNORE);
        MPI_Type_free(&face);
    }

    MPI_Comm comm_ = MPI_COMM_NULL;
    slabio::Shape pitch_;
    std::vector<double> cells_;
};

/// Reads the last step that is all there into the block, and returns the number of steps up to it.
std::size_t restore(const std::string& path, const slabio::Variable<double>& heat, Block& block) {
    const slabio::Reader reader(MPI_COMM_WORLD, path);
    std::size_t steps = reader.info().steps;
    for (; steps > 0; --steps) {
        const slabio::Box step{{steps - 1, 0, 0, 0}, {1, side, side, side}};
        if (reader.written(heat, step) == std::vector{step}) {
            slabio::Batch batch;
            batch.add(heat, block.box, block.inside());
            reader.get_all(batch, steps - 1);
            break;
        }
    }
    return steps;
}

void simulate(const example::Call& call) {
    const std::string path = call.arguments.empty() ? "heat.nc" : call.arguments[0];
    const std::size_t steps = example::count_at(call, 1, 10);

    slabio::Schema schema;
    const auto time = schema.unlimited_dimension("time");
    const auto iteration = schema.variable<std::uint64_t>("time", {time});
    const auto heat = schema.variable<double>(
        "heat",
        {time, schema.dimension("z", side), schema.dimension("y", side), schema.dimension("x", side)});
    schema.attribute(heat, "units", "K");

    Block block(call.ranks);
    block.light();
    slabio::Writer writer(MPI_COMM_WORLD, path, schema, {.mode = slabio::Mode::resume});
    const std::size_t done = writer.steps() > 0 ? restore(path, heat, block) : 0;
    writer.rewind_to_step(done);

    slabio::Batch batch;
    batch.add(heat, block.box, block.inside());
    while (writer.steps() < steps) {
        const std::size_t step = writer.next_step();
        for (std::size_t i = 0; step > 0 && i < iterations_a_step; ++i) {
            block.iterate();
        }
        if (call.rank == 0) {
            writer.put(iteration, step * iterations_a_step);
        }
        writer.put_all(batch);
    }
    writer.close();
    if (call.rank == 0) {
        std::cout << path << " had " << done << " steps, and has " << writer.steps() << "\n";
    }
}

}  // namespace

int main(int argc, char** argv) {
    return example::run(argc, argv, "stencil", "[OUT [STEPS]]", 0, 2, simulate);
}
