#pragma once

#include <chrono>
#include <cstddef>

#include "cli/progress_bar.hpp"
#include "cli/scratch_folder.hpp"
#include "cli/tune/payload.hpp"
#include "cli/tune/trials.hpp"

namespace slabio::cli::tuning {

/// Trials with a real writer. Both calls are collective, and throw on all ranks once any was interrupted.
class DiskTrials : public Trials {
public:
    using Clock = std::chrono::steady_clock;

    /// The `seconds` count from `start`, and a progress bar shows how many are spent.
    DiskTrials(const detail::Communicator& comm, const ScratchFolder& folder, const Workload& workload,
               Payload payload, Clock::time_point start, double seconds);

    Timing run(const Workload& sample, const Settings& settings, double most_seconds) override;
    double seconds_left() override;

    /// Fills the bar, also if time is left.
    void finish() { show(seconds_); }

private:
    [[nodiscard]] double now() const;
    [[nodiscard]] double longest(double seconds) const;
    [[nodiscard]] bool on_any_rank(bool holds) const;
    void show(double spent);

    // These two are false if a rank had to stop early, and throw on all ranks or none.
    bool write(const Workload& sample, const Settings& settings, double most_seconds, double& seconds);
    [[nodiscard]] bool check(const Workload& sample, const Settings& settings) const;

    const detail::Communicator& comm_;
    const ScratchFolder& folder_;
    const Workload& workload_;
    Clock::time_point start_;
    double seconds_;
    Payload payload_;
    ProgressBar bar_;
    std::size_t shown_ = 0;
};

}  // namespace slabio::cli::tuning
