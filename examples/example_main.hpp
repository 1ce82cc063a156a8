#pragma once

// What the examples' main functions share: the usage, MPI, and errors.

#include <mpi.h>

#include <algorithm>
#include <exception>
#include <functional>
#include <iostream>
#include <string>
#include <vector>

namespace example {

struct Call {
    std::vector<std::string> arguments;
    int rank = 0;
    int ranks = 1;
};

/// Runs `work` while MPI is running, if there are from `least` to `most` arguments.
inline int run(int argc, char** argv, const std::string& name, const std::string& usage, std::size_t least,
               std::size_t most, const std::function<void(const Call&)>& work) {
    Call call{{argv + 1, argv + argc}};
    const auto& words = call.arguments;
    const bool help = !words.empty() && (words[0] == "--help" || words[0] == "-h");
    if (words.size() < least || words.size() > most ||
        std::any_of(words.begin(), words.end(), [](auto& word) { return word.starts_with('-'); })) {
        (help ? std::cout : std::cerr) << "usage: mpiexec -n RANKS " << name << " " << usage << "\n";
        return help ? 0 : 2;
    }
    int provided = 0;  // slabio has threads of its own, which make no call of MPI.
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &call.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &call.ranks);
    int status = 0;
    try {
        work(call);
    } catch (const std::exception& error) {
        std::cerr << name + ": " + error.what() + "\n";
        status = 1;
    }
    MPI_Finalize();
    return status;
}

/// An argument that is a count, or `otherwise` if there are not that many.
inline std::size_t count_at(const Call& call, std::size_t place, std::size_t otherwise) {
    if (place >= call.arguments.size()) {
        return otherwise;
    }
    const std::string& word = call.arguments[place];
    if (word.empty() || word.size() > 9 || word.find_first_not_of("0123456789") != std::string::npos) {
        throw std::runtime_error("\"" + word + "\" is no count");
    }
    return std::stoul(word);
}

}  // namespace example
