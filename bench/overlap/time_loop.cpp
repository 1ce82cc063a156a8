#include "bench/overlap/time_loop.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <algorithm>
#include <stdexcept>

#include "bench/raw.hpp"

namespace slabio::bench {
namespace {

/// Each step changes one value in so many.
constexpr std::size_t changed_one_in = 4096;

double value_in_step(std::size_t step, std::size_t flat) {
    return static_cast<double>(flat + 1) + (flat % changed_one_in == 0 ? 1e9 * static_cast<double>(step) : 0);
}

/// A fixed amount of work, so that what else runs on the core makes it take longer.
void occupy_core(std::size_t iterations) {
    volatile double sum = 0;
    for (std::size_t i = 0; i < iterations; ++i) {
        sum = sum * 0.5 + 1;
    }
}

double most_of_any_rank(double value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return value;
}

}  // namespace

TimeLoop::TimeLoop(const Options& options)
    : shape(options.planes * static_cast<std::size_t>(world_size()), side, side),
      slab{{options.planes * static_cast<std::size_t>(world_rank()), 0, 0}, {options.planes, side, side}},
      values_(slab.cells()) {
    for (std::size_t i = 0; i < values_.size(); ++i) {
        values_[i] = value_in_step(0, slab.start[0] * side * side + i);
    }
    Options calibrating = options;
    calibrating.only = "";
    calibrating.repeats = 3;
    const std::vector<Result> raws =
        race(raw_writers(std::as_bytes(values())), shape.cells() * sizeof(double), calibrating);
    computing_seconds_ = 3 * std::ranges::min(raws, {}, &Result::median).median();
    constexpr std::size_t trial = 10'000'000;
    iterations_ = static_cast<std::size_t>(computing_seconds_ /
                                           most_of_any_rank(seconds_of([] { occupy_core(trial); })) * trial);
}

void TimeLoop::compute(std::size_t step) {
    occupy_core(iterations_);
    for (std::size_t i = 0; i < values_.size(); i += changed_one_in) {
        values_[i] = value_in_step(step, slab.start[0] * side * side + i);
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

void TimeLoop::run(const std::string& contender, const std::function<void(std::size_t step)>& output) {
    double inside = 0;
    for (std::size_t step = 0; step < steps; ++step) {
        compute(step);
        inside += output ? seconds_of([&] { output(step); }) : 0;
    }
    if (output) {
        inside_.try_emplace(contender, Result{contender + "-inside", {}})
            .first->second.add(most_of_any_rank(inside));
    }
}

void TimeLoop::check(const std::function<void(std::size_t step, std::span<double> values)>& read) const {
    std::vector<double> found;
    for (std::size_t step = 0; step < steps; ++step) {
        found.assign(values_.size(), 0);
        read(step, found);
        for (std::size_t i = 0; i < found.size(); ++i) {
            if (found[i] != value_in_step(step, slab.start[0] * side * side + i)) {
                throw std::runtime_error(fmt::format("step {} is wrong", step));
            }
        }
    }
}

std::vector<Result> TimeLoop::inside_output() const {
    std::vector<Result> results;
    for (const auto& [contender, result] : inside_) {
        results.push_back(result);
    }
    return results;
}

}  // namespace slabio::bench
