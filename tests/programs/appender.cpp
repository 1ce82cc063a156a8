// appender FILE STEPS [conflict | die]
// Adds steps of "t"(time, 4, 6) to any program's file, with `Mode::append`. Cell i of all steps holds i. It
// also sets the history and, unless the file is a classic one, adds a variable "rain".
#include <mpi.h>

#include <csignal>
#include <iostream>
#include <numeric>
#include <string>
#include <vector>

#include <slabio/slabio.hpp>

namespace {

void append(const std::string& path, std::size_t steps, const std::string& twist) {
    int rank = 0;
    int ranks = 1;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    slabio::Schema schema;
    const auto time = schema.unlimited_dimension("time");
    const auto lon = schema.dimension("lon", twist == "conflict" ? 7 : 6);
    const auto t = schema.variable<float>("t", {time, schema.dimension("lat", 4), lon});
    const bool has_rain = !path.ends_with(".cdf5");
    const auto rain = has_rain ? schema.variable<int>("rain", {lon}) : slabio::Variable<int>();
    schema.attribute("history", "appended");

    slabio::Writer writer(MPI_COMM_WORLD, path, schema, {.mode = slabio::Mode::append});
    if (has_rain && rank == 0) {
        writer.put(rain, {{0}, {6}}, std::vector{1, 2, 3, 4, 5, 6});
    }
    while (writer.steps() < steps) {
        const std::size_t step = writer.next_step();
        if (twist == "die" && step + 1 == steps) {
            static_cast<void>(std::raise(SIGKILL));
        }
        for (auto row = static_cast<std::size_t>(rank); row < 4; row += static_cast<std::size_t>(ranks)) {
            std::vector<float> values(6);
            std::iota(values.begin(), values.end(), static_cast<float>(24 * step + 6 * row));
            writer.put(t, {{row, 0}, {1, 6}}, values);
        }
    }
    writer.close();
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int status = 0;
    try {
        const std::vector<std::string> words(argv + 1, argv + argc);
        append(words.at(0), std::stoul(words.at(1)), words.size() > 2 ? words[2] : "");
    } catch (const std::exception& error) {
        std::cerr << std::string(error.what()) + "\n";
        status = 1;
    }
    MPI_Finalize();
    return status;
}
