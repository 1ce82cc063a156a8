// One run of a random program, or the verdict on it. tests/python/test_random_programs.py calls both in turn:
//     mpiexec -n RANKS random_program perform FILE SEED RUN RANKS killed|whole
//     random_program judge FILE SEED RUN RANKS killed|whole
// The program, and what is wrong, go to the file "log" beside FILE.
#include <cstdlib>
#include <fstream>

#include "random/trial.hpp"

namespace slabio::test {

void Trial::tell(const std::string& text) const {
    std::ofstream(path.parent_path() / "log", std::ios::app) << text;
}

void Trial::fail(const std::string& cause) const {
    tell("WRONG: " + cause + "\n");
    std::_Exit(1);
}

}  // namespace slabio::test

int main(int argc, char** argv) {
    using namespace slabio::test;
    const std::vector<std::string> words(argv + 1, argv + argc);
    const std::filesystem::path path = words.at(1);
    const std::filesystem::path last_verdict = path.parent_path() / "contents";
    const Design design = draw_design(std::stoul(words.at(2)), path.extension() == ".cdf5");
    const Job job{std::stoul(words.at(3)), std::stoul(words.at(4)), words.at(5) == "killed"};
    const Contents start = Contents::load(last_verdict);
    const Trial trial{path, design, job, start, draw_program(design, job, start.growth)};
    try {
        if (words[0] == "judge") {
            judge(trial).save(last_verdict);
            return 0;
        }
        int provided = 0;
        int rank = 0;
        MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        if (rank == 0) {
            trial.tell((job.number == 0 ? to_text(design) : "") + to_text(design, job, trial.program));
        }
        perform(trial);
    } catch (const std::exception& error) {
        trial.fail(error.what());
    }
    return MPI_Finalize();
}
