// One run of a campaign, for tests/python/test_kills.py to kill:
//     survivor FILE PROMISES SEED [STEPS]
// It first checks what earlier runs left against the promises that they noted in PROMISES.
#include <unistd.h>

#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

#include "support/campaign.hpp"

namespace {

using namespace slabio;

/// One line in one write, since all ranks append and any may be killed.
void note(const std::string& log, const test::Promise& promise) {
    std::ostringstream line;
    line << promise.of_field;
    for (std::size_t d = 0; d < promise.box.start.size(); ++d) {
        line << ' ' << promise.box.start[d] << ' ' << promise.box.count[d];
    }
    std::ofstream(log, std::ios::app) << line.str() + "\n";
}

std::vector<test::Promise> noted_in(const std::string& log) {
    std::vector<test::Promise> promises;
    std::ifstream file(log);
    for (std::string line; std::getline(file, line);) {
        std::istringstream words(line);
        test::Promise& promise = promises.emplace_back();
        words >> promise.of_field;
        for (std::size_t start = 0, count = 0; words >> start >> count;) {
            promise.box.start.push_back(start);
            promise.box.count.push_back(count);
        }
    }
    return promises;
}

void survive(const std::vector<std::string>& words) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const std::string& log = words.at(1);
    const test::Campaign campaign{
        .path = words.at(0),
        .settings = load_settings({}),
        .seed = std::stoul(words.at(2)),
        .steps = words.size() > 3 ? std::stoul(words[3]) : test::Campaign::all_steps,
        .promise = [&](auto& promise) { note(log, promise); }};
    if (rank == 0) {
        test::check_survivor(campaign.path, noted_in(log));
    }
    MPI_Barrier(MPI_COMM_WORLD);
    std::cout << "process " + std::to_string(getpid()) + "\n" << std::flush;
    if (const auto [first, at_close] = test::run(campaign); first || at_close) {
        throw Error(first ? *first : *at_close);
    }
    std::cout << "closed\n" << std::flush;
    if (rank == 0 && campaign.steps == test::Campaign::all_steps) {
        test::check_finished(campaign.path);
    }
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    try {
        survive({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        std::cerr << "WRONG: " << error.what() << '\n';
        std::this_thread::sleep_for(std::chrono::milliseconds(200));  // for the launcher to pass that on
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    return MPI_Finalize();
}
