#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/tune/candidates.hpp"
#include "cli/tune/sizing.hpp"
#include "cli/tune/trials.hpp"
#include "cli/tune/verdict.hpp"

namespace slabio::cli::tuning {

/// Fresh runs, in turn, of the settings chosen so far and of the same with one candidate.
struct Rematch {
    std::vector<double> without{};
    std::vector<double> with{};
};

/// How a candidate fared.
struct Contender {
    Candidate candidate{};
    std::vector<double> seconds{};
    std::string dropped{};             ///< why it can never be chosen: it failed, or was far too slow
    std::optional<Rematch> rematch{};  ///< only for the best of its key, if that looked faster
    bool chosen = false;
    std::size_t file_bytes = 0;
};

struct Findings {
    std::vector<double> base_seconds{};
    std::vector<Contender> contenders{};
    Settings settings{};  ///< the base, with the candidates that were chosen
    std::size_t base_file_bytes = 0;
};

/// Has the candidates take turns with the base. The best of each key, if it looks faster, is then judged on a
/// rematch alone, since the best of many noisy times is likely to be a lucky one. Throws if the base fails.
Findings search(Trials& trials, const SizedSample& sized, const Settings& base,
                const std::vector<Candidate>& candidates);

}  // namespace slabio::cli::tuning
