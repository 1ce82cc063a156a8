#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <random>

#include "cli/tune/report.hpp"
#include "settings/layers.hpp"
#include "support/arithmetic.hpp"

namespace slabio::cli::tuning {
namespace {

using detail::mebibyte;

Workload kernel_of(std::size_t side, const ChunkHints& hints = {}, Format format = Format::netcdf4) {
    return workload_of({{{"kernel", Type::complex64, {side, side}}}}, hints, format);
}

/// A disk on which a trial takes `seconds_for` its settings for each 64 MiB, times a random factor.
class ImaginedTrials : public Trials {
public:
    using Model = std::function<double(const Settings&)>;

    ImaginedTrials(double seconds, Model seconds_for, double noise = 0, unsigned seed = 1)
        : left(seconds), seconds_for_(std::move(seconds_for)), noise_(noise), dice_(seed) {}

    Timing run(const Workload& sample, const Settings& settings, double most_seconds) override {
        try {
            const double seconds = opening + seconds_for_(settings) * sample.bytes() / (64 * mebibyte) *
                                                 std::exp(noise_ * std::normal_distribution()(dice_));
            left -= std::min(seconds, most_seconds);
            return {seconds > most_seconds ? Timing::End::too_slow : Timing::End::checked, seconds, seconds};
        } catch (const Error& error) {
            return {.end = Timing::End::failed, .failure = error};
        }
    }
    double seconds_left() override { return left; }

    double left;
    double opening = 0;  ///< seconds that every trial takes besides

private:
    Model seconds_for_;
    double noise_;
    std::mt19937 dice_;
};

Report tuned(ImaginedTrials& trials, const Workload& workload, const Settings& base = {}) {
    Report report{"a folder\nwith \x01 in its name", {8, 2, true}, workload, {}, base};
    const SizedSample sized = size_sample(trials, workload, base, 512 * mebibyte, report.site.ranks);
    report.sample = sized.sample;
    report.findings = search(trials, sized, base, candidates_for(workload, sized.sample, base, report.site));
    return report;
}

TEST(Verdict, NeedsAWorthwhileGainBeyondTheNoise) {
    const std::vector<double> steady{1.00, 1.01, 0.99, 1.00, 1.00};
    const Verdict clear = judge(steady, {0.80, 0.81, 0.79, 0.80, 0.80});
    EXPECT_NEAR(clear.gain, 0.2, 1e-9);
    EXPECT_NEAR(clear.noise.value(), 0.81 / 0.99 - 0.8, 1e-9);
    EXPECT_TRUE(clear.wins());

    const Verdict slight = judge(steady, {0.97, 0.97, 0.97, 0.97, 0.97});
    EXPECT_TRUE(slight.is_beyond_noise());
    EXPECT_FALSE(slight.wins());
    EXPECT_FALSE(judge(steady, {0.5, 0.7, 0.8, 1.2, 1.4}).wins());
    EXPECT_FALSE(judge(steady, {0.1, 0.1, 0.1, 0.1}).wins());
    EXPECT_FALSE(judge(steady, {2, 2, 2, 2, 2}).wins());
}

TEST(Verdict, OneStalledRunDecidesNothing) {
    std::vector<double> stalled(10, 1.0);
    stalled[3] = 100;
    EXPECT_FALSE(judge(stalled, std::vector(10, 1.0)).wins());
    EXPECT_TRUE(judge(std::vector(10, 2.0), stalled).wins());
}

TEST(Tuning, LuckSeldomChangesASetting) {
    int changes = 0;
    for (unsigned seed = 0; seed < 200; ++seed) {
        ImaginedTrials trials(
            30, [](const Settings&) { return 0.1; }, 0.3, seed);
        changes += to_toml(tuned(trials, kernel_of(4096)).findings.settings) != to_toml({}) ? 1 : 0;
    }
    EXPECT_LE(changes, 8);
}

TEST(Tuning, RealGainsAddUpAndTheWinningRuleIsWrittenAsAShape) {
    const auto model = [](const Settings& settings) {
        return (settings.chunking.size == ChunkSize(288, 288) ? 0.06 : 0.1) *
               (settings.write.aggregators == 2U ? 0.7 : 1);
    };
    ImaginedTrials trials(60, model, 0.03);
    Settings base;
    base.sync.checksums = false;
    const Report report = tuned(trials, kernel_of(4096, {.transitions = {6, 6, {4, 4, 4}}}), base);
    const std::string text = settings_text(report);

    base.chunking.size = {288, 288};  // 6 × 6 × √64
    base.write.aggregators = 2;
    EXPECT_EQ(to_toml(detail::from_toml(text)), to_toml(base));
    EXPECT_NE(text.find("# chunking.size: changed to [288, 288], since it saved"), std::string::npos) << text;
    EXPECT_NE(text.find("# write.buffer: kept, since"), std::string::npos) << text;
    EXPECT_EQ(text.find("mode ="), std::string::npos) << "it would override the program's sync.mode";
}

TEST(Tuning, AFastSettingThatFailsInItsRematchIsNotChosen) {
    int runs = 0;
    ImaginedTrials trials(60, [&](const Settings& settings) {
        if (settings.write.aggregators == 2U && ++runs == 14) {
            throw Error(ErrorCode::io, "wrong values");
        }
        return settings.write.aggregators == 2U ? 0.05 : 0.1;
    });
    const Report report = tuned(trials, kernel_of(2048));
    EXPECT_FALSE(report.findings.settings.write.aggregators);
    EXPECT_EQ(reason_for(report, "write.aggregators"),
              "kept, since 2 looked faster, but then failed: wrong values");
}

TEST(Tuning, AHugeArrayIsSampledWithinAnyLimit) {
    for (const double seconds : {0.01, 1.0, 30.0, 3600.0}) {
        ImaginedTrials trials(seconds,
                              [](const Settings& settings) { return settings.write.aggregators ? 50 : 0.5; });
        const Report report = tuned(trials, kernel_of(147456));
        EXPECT_GT(trials.left, -0.1) << seconds;
        EXPECT_LE(report.sample.bytes(), 512 * mebibyte);
        EXPECT_EQ(report.sample.bytes() == 512 * mebibyte, seconds == 3600);
        EXPECT_EQ(comparison_text(report).find("no time") != std::string::npos, seconds <= 1)
            << comparison_text(report);
    }
}

TEST(Tuning, ASlowOpeningDoesNotKeepTheSampleSmall) {
    ImaginedTrials trials(30, [](const Settings&) { return 0.1; });
    trials.opening = 1;
    EXPECT_GE(tuned(trials, kernel_of(147456)).sample.bytes(), 100 * mebibyte);
}

TEST(Tuning, ASampleHasBlocksForAllRanksButNotTooMany) {
    const Array slabs = sample_of(kernel_of(147456, {.block = {18432, 147456}}), 32 * mebibyte, 8).arrays[0];
    EXPECT_EQ(slabs.shape, Shape(2048, 2048));
    EXPECT_LE(8 * slabs.block.cells(), slabs.shape.cells());
    EXPECT_LE(sample_of(kernel_of(147456, {.block = {1, 1}}), 512 * mebibyte, 2).arrays[0].shape.cells(),
              200'000U);
}

TEST(Tuning, CandidatesThatComeToTheSameAreTriedOnce) {
    const auto tried = [](const Workload& workload, const Site& site, const std::string& key) {
        std::vector<std::string> values;
        for (const Candidate& candidate : candidates_for(workload, workload, {}, site)) {
            if (candidate.key == key && candidate.left_out.empty()) {
                values.push_back(candidate.value);
            }
        }
        return values;
    };
    using Values = std::vector<std::string>;
    // The rules give edges of 512, which is the default, 256 and 256.
    EXPECT_EQ(tried(kernel_of(1024, {.transitions = {8, 8, {4, 4, 4}}}), {}, "chunking.size"),
              (Values{"[256, 256]", "[1024, 1024]", "[128, 128]", "contiguous"}));
    EXPECT_EQ(tried(kernel_of(1024, {}, Format::cdf5), {}, "chunking.size"), Values());
    EXPECT_EQ(tried(kernel_of(1024), {}, "write.aggregators"), Values());
    EXPECT_EQ(tried(kernel_of(1024), {8, 2}, "write.aggregators"), (Values{"2", "4"}));
    EXPECT_EQ(tried(kernel_of(1024), {}, "write.transport"), (Values{"direct", "mpiio"}));
    EXPECT_EQ(tried(kernel_of(1024), {.file_system = detail::FileSystem::local_disk}, "write.transport"),
              (Values{"posix", "direct", "mpiio"}));
}

}  // namespace
}  // namespace slabio::cli::tuning
