// Runs that take a whole process: they die, outlive MPI, or are measured. tests/python drives them.
#include <malloc.h>
#include <mpi.h>

#include <csignal>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>

#include <slabio/slabio.hpp>

namespace {

using slabio::Box;

/// A matrix whose cell [r, c] holds r * side + c + 1, in square blocks dealt unevenly to the ranks.
struct Job {
    Job(std::size_t matrix_side, std::size_t edge) : side(matrix_side) {
        int size = 0;
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &size);
        const auto n = schema.dimension("n", side);
        matrix = schema.variable<double>("matrix", {n, n});
        schema.attribute(matrix, "units", "Ha");
        int number = 0;
        for (std::size_t row = 0; row < side; row += edge) {
            for (std::size_t column = 0; column < side; column += edge) {
                if (number++ % (2 * size + 1) % size == rank) {
                    mine.push_back(
                        {{row, column}, {std::min(edge, side - row), std::min(edge, side - column)}});
                }
            }
        }
    }

    void put(slabio::Writer& writer, const Box& box) const {
        std::vector<double> values;
        for (std::size_t i = 0; i < box.cells(); ++i) {
            const std::size_t row = box.start[0] + i / box.count[1];
            values.push_back(static_cast<double>(row * side + box.start[1] + i % box.count[1] + 1));
        }
        writer.put(matrix, box, values);
    }

    void put_all(slabio::Writer& writer) const {
        for (const Box& box : writer.plan(matrix, mine)) {
            put(writer, box);
        }
    }

    std::size_t side;
    int rank = 0;
    slabio::Schema schema;
    slabio::Variable<double> matrix;
    std::vector<Box> mine;
};

constexpr std::size_t small_side = 40;

/// Resumes with blocks of `edge`; rank 0 dies after `percent` of its blocks. Prints how many were lacking.
void write(const std::string& path, std::size_t edge, std::size_t percent) {
    const Job job(small_side, edge);
    slabio::Writer writer(MPI_COMM_WORLD, path, job.schema, {.mode = slabio::Mode::resume});
    const std::vector<Box> lacking = writer.plan(job.matrix, job.mine);
    for (std::size_t i = 0; i < lacking.size(); ++i) {
        if (job.rank == 0 && i * 100 >= lacking.size() * percent) {
            static_cast<void>(std::raise(SIGKILL));
        }
        job.put(writer, lacking[i]);
    }
    writer.close();
    std::cout << "blocks " + std::to_string(lacking.size()) + "\n";
}

void outlive_mpi(const std::string& path) {
    const Job job(small_side, 4);
    slabio::Writer writer(MPI_COMM_WORLD, path, job.schema);
    job.put_all(writer);
    const slabio::Reader reader(MPI_COMM_WORLD, path);
    MPI_Finalize();
    for (const auto& call : std::vector<std::function<void()>>{
             [&] { job.put(writer, job.mine[0]); }, [&] { static_cast<void>(reader.read(job.matrix)); },
             [&] { slabio::Writer(MPI_COMM_WORLD, path, job.schema).close(); }}) {
        try {
            call();
        } catch (const slabio::Error& error) {
            std::cout << std::string(error.what()) + "\n";
        }
    }
}

/// Rank 0 unwinds while the others wait for it elsewhere.
void abandon(const std::string& path) {
    const Job job(small_side, 4);
    try {
        slabio::Writer writer(MPI_COMM_WORLD, path, job.schema,
                              {.unwind_wait = std::chrono::milliseconds(200)});
        job.put(writer, job.mine[0]);
        if (job.rank == 0) {
            throw std::runtime_error("the solver diverged");
        }
        MPI_Barrier(MPI_COMM_WORLD);
        writer.close();
    } catch (const std::exception& error) {
        std::cout << std::string(error.what()) + "\n";
    }
    if (job.rank == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

void exit_early(const std::string& path) {
    const Job job(small_side, 4);
    slabio::Writer writer(MPI_COMM_WORLD, path, job.schema);
    job.put_all(writer);
    if (job.rank == 0) {
        std::exit(3);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

long status_kib(std::string_view field) {
    std::ifstream status("/proc/self/status");
    std::string line;
    while (std::getline(status, line) && !line.starts_with(field)) {
    }
    return std::stol(line.substr(field.size()));
}

/// Prints how much a write of 288 MiB in small blocks adds to this rank's resident memory.
void memory(const std::string& path) {
    const Job job(6144, 100);
    malloc_trim(0);
    const long before = status_kib("VmRSS:");
    slabio::Writer writer(MPI_COMM_WORLD, path, job.schema);
    job.put_all(writer);
    writer.close();
    std::cout << "MiB " + std::to_string((status_kib("VmHWM:") - before) / 1024) + "\n";
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);
        const std::map<std::string, std::function<void(const std::string&)>> scenarios{
            {"write", [&](auto& path) { write(path, std::stoul(words.at(2)), std::stoul(words.at(3))); }},
            {"outlive_mpi", outlive_mpi},
            {"abandon", abandon},
            {"exit_early", exit_early},
            {"memory", memory}};
        scenarios.at(words.at(0))(words.at(1));
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    int finalised = 0;
    MPI_Finalized(&finalised);
    return finalised != 0 ? 0 : MPI_Finalize();
}
