#pragma once

#include <limits>
#include <optional>

#include <slabio/error.hpp>
#include <slabio/settings.hpp>

#include "cli/tune/workload.hpp"

namespace slabio::cli::tuning {

struct Timing {
    enum class End { checked, failed, too_slow, out_of_time };

    End end = End::checked;
    double seconds = 0;  ///< from before the opening to after the close
    double cost = 0;     ///< the same with reading back and removing
    std::optional<Error> failure{};
    std::size_t file_bytes = 0;
};

/// What the search needs of the world. Every rank gets the same answers, and so takes the same decisions.
class Trials {
public:
    static constexpr double unhurried = std::numeric_limits<double>::infinity();

    Trials() = default;
    virtual ~Trials() = default;
    Trials(const Trials&) = delete;
    Trials& operator=(const Trials&) = delete;

    /// Writes the sample and checks it. It gives up after `most_seconds` of writing, or at the time limit.
    virtual Timing run(const Workload& sample, const Settings& settings, double most_seconds) = 0;
    virtual double seconds_left() = 0;
};

}  // namespace slabio::cli::tuning
