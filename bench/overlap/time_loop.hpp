#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "bench/harness.hpp"

namespace slabio::bench {

/// A simulation that computes, meets the other ranks, and writes its slab of a field, step after step.
class TimeLoop {
public:
    static constexpr std::size_t steps = 12;
    static constexpr std::size_t side = 256;
    static constexpr const char* name = "field";

    /// Collective. A step's computing takes three times as long as the disk takes for its output.
    explicit TimeLoop(const Options& options);

    /// Collective. Notes the time that `output` takes, under the contender's name.
    void run(const std::string& contender, const std::function<void(std::size_t step)>& output);
    /// Throws unless `read` gives this rank's slab of each step.
    void check(const std::function<void(std::size_t step, std::span<double> values)>& read) const;

    [[nodiscard]] std::span<const double> values() const { return values_; }
    [[nodiscard]] double computing_seconds() const { return computing_seconds_; }
    /// Each contender's time inside its output, as one more contender.
    [[nodiscard]] std::vector<Result> inside_output() const;

    Shape shape;  ///< of one step
    Box slab;

private:
    void compute(std::size_t step);

    std::vector<double> values_;
    std::size_t iterations_ = 0;
    double computing_seconds_ = 0;
    std::map<std::string, Result> inside_;
};

/// Only in builds that found ADIOS2. It keeps a reference to the loop.
Contender adios2_loop(const std::string& name, TimeLoop& loop, bool is_asynchronous);

}  // namespace slabio::bench
