// Runs that take a whole process: they die, outlive MPI, or are measured. tests/python drives them.
#include <malloc.h>
#include <mpi.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <thread>

#include <slabio/slabio.hpp>

namespace {

using slabio::Box;

/// A matrix whose cell [r, c] holds r * side + c + 1, in square blocks dealt unevenly to the ranks.
struct Job {
    Job(std::size_t matrix_side, std::size_t edge) : side(matrix_side) {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks);
        const auto n = schema.dimension("n", side);
        matrix = schema.variable<double>("matrix", {n, n});
        schema.attribute(matrix, "units", "Ha");
        int number = 0;
        for (std::size_t row = 0; row < side; row += edge) {
            for (std::size_t column = 0; column < side; column += edge) {
                if (number++ % (2 * ranks + 1) % ranks == rank) {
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
    int ranks = 1;
    slabio::Schema schema;
    slabio::Variable<double> matrix;
    std::vector<Box> mine;
};

constexpr std::size_t small_side = 40;

/// Resumes with blocks of `edge`; rank 0 dies after `percent` of its blocks. Prints how many were lacking.
void write(const std::string& path, std::size_t edge, std::size_t percent) {
    const Job job(small_side, edge);
    slabio::WriterOptions options{.mode = slabio::Mode::resume};
    if (percent < 100) {  // So what the kill leaves does not depend on the speed of the disk.
        options.settings.sync.background = slabio::Background::off;
    }
    slabio::Writer writer(MPI_COMM_WORLD, path, job.schema, options);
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

/// Makes the first half of its blocks durable, and waits for a line of input before it writes the rest.
void pause_halfway(const std::string& path) {
    const Job job(small_side, 4);
    slabio::Writer writer(MPI_COMM_WORLD, path, job.schema);
    for (std::size_t i = 0; i < job.mine.size(); ++i) {
        if (i == job.mine.size() / 2) {
            writer.checkpoint();
            std::cout << "paused\n" << std::flush;
            std::cin.get();
        }
        job.put(writer, job.mine[i]);
    }
    writer.close();
}

/// Goes on up to 5 steps of a "field" of 6 × 10, whose cell i holds 100 s + i + 1 in step s. The first 40
/// cells are dealt to the ranks' maps, backwards; every second one of the rest goes in a strided box. Rank 0
/// dies in step `fatal`, between the two.
void steps(const std::string& path, std::size_t fatal) {
    const Job job(1, 1);
    slabio::Schema schema;
    const auto field = schema.variable<float>(
        "field", {schema.unlimited_dimension("time"), schema.dimension("y", 6), schema.dimension("x", 10)});
    std::vector<int> cells;
    for (int cell = 39 - job.rank; cell >= 0; cell -= job.ranks) {
        cells.push_back(cell);
    }
    const slabio::IndexMap map(cells);
    slabio::Writer writer(MPI_COMM_WORLD, path, schema, {.mode = slabio::Mode::resume});
    std::cout << "steps " + std::to_string(writer.steps()) + "\n";
    while (writer.steps() < 5) {
        const std::size_t step = writer.next_step();
        const auto values_at = [&](const std::vector<int>& indices) {
            std::vector<float> values(indices.size());
            std::transform(indices.begin(), indices.end(), values.begin(), [&](int cell) {
                return static_cast<float>(100 * static_cast<int>(step) + cell + 1);
            });
            return values;
        };
        const std::vector<float> values = values_at(cells);
        slabio::Batch batch;
        batch.add(field, map, values);
        writer.put_all(batch);
        if (job.rank == 0) {
            if (step == fatal) {
                static_cast<void>(std::raise(SIGKILL));
            }
            writer.put(field, {{4, 0}, {2, 5}, {1, 2}}, values_at({40, 42, 44, 46, 48, 50, 52, 54, 56, 58}));
        }
    }
    writer.close();
}

/// Adds steps of 64 cells, which hold the step's number plus one, until there is a file PATH-stop.
void tick(const std::string& path) {
    const Job job(1, 1);
    slabio::Schema schema;
    const auto series =
        schema.variable<float>("series", {schema.unlimited_dimension("time"), schema.dimension("x", 64)});
    slabio::Writer writer(MPI_COMM_WORLD, path, schema);
    const std::size_t share = 64 / static_cast<std::size_t>(job.ranks);
    for (int stops = 0; stops == 0;) {
        const std::size_t step = writer.next_step();
        writer.put(series, {{share * static_cast<std::size_t>(job.rank)}, {share}},
                   std::vector(share, static_cast<float>(step + 1)));
        if (step == 20 && job.rank == 0) {
            std::cout << "ticking\n" << std::flush;
        }
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
        stops = std::filesystem::exists(path + "-stop") ? 1 : 0;
        MPI_Bcast(&stops, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    writer.close();
}

/// The last rank's disk fails after step 1, so that its next write fails.
void failing_disk(const std::string& path) {
    const Job job(small_side, 1);
    slabio::Schema schema;
    const std::vector dimensions{schema.unlimited_dimension("time"), schema.dimension("x", job.ranks)};
    const double one = 1;
    slabio::Batch batch;
    for (int i = 0; i < 6; ++i) {
        batch.add(schema.variable<double>(std::to_string(i).insert(0, 1, 'v'), dimensions), {{job.rank}, {1}},
                  std::span(&one, 1));
    }
    slabio::Writer writer(MPI_COMM_WORLD, path, schema);
    for (int step = 0; step < 2; ++step) {
        writer.next_step();
        writer.put_all(batch);
    }
    writer.checkpoint();
    if (job.rank == job.ranks - 1) {
        const rlimit limit{1, 1};
        static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
        setrlimit(RLIMIT_FSIZE, &limit);
    }
    writer.next_step();
    writer.put_all(batch);
    writer.close();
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

/// Prints how much `work` adds to this rank's resident memory.
void measure(const std::function<void()>& work) {
    malloc_trim(0);
    const long before = status_kib("VmRSS:");
    work();
    std::cout << "MiB " + std::to_string((status_kib("VmHWM:") - before) / 1024) + "\n";
}

/// Writes 288 MiB in small blocks.
void memory(const std::string& path) {
    const Job job(6144, 100);
    measure([&] {
        slabio::Writer writer(MPI_COMM_WORLD, path, job.schema);
        job.put_all(writer);
    });
}

/// Writes every rank's columns of 128 MiB in one batch, out of memory with ghost cells, and reads them back.
void batch_memory(const std::string& path) {
    const Job job(4096, 4096);
    const std::size_t columns = job.side / static_cast<std::size_t>(job.ranks);
    std::vector<double> values(job.side * (columns + 2), 1);
    slabio::Batch batch;
    batch.add(job.matrix, {{0, job.rank}, {job.side, columns}, {1, job.ranks}},
              slabio::strided(&values[1], {job.side, columns}, {columns + 2, 1}));
    measure([&] {
        slabio::Writer(MPI_COMM_WORLD, path, job.schema).put_all(batch);
        slabio::Reader(MPI_COMM_WORLD, path).get_all(batch);
    });
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);
        const std::map<std::string, std::function<void(const std::string&)>> scenarios{
            {"write", [&](auto& path) { write(path, std::stoul(words.at(2)), std::stoul(words.at(3))); }},
            {"pause", pause_halfway},
            {"tick", tick},
            {"outlive_mpi", outlive_mpi},
            {"abandon", abandon},
            {"exit_early", exit_early},
            {"memory", memory},
            {"failing_disk", failing_disk},
            {"batch_memory", batch_memory},
            {"steps", [&](auto& path) { steps(path, std::stoul(words.at(2))); }}};
        scenarios.at(words.at(0))(words.at(1));
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        std::this_thread::sleep_for(std::chrono::milliseconds(200));  // for the launcher to pass that on
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    int finalised = 0;
    MPI_Finalized(&finalised);
    return finalised != 0 ? 0 : MPI_Finalize();
}
