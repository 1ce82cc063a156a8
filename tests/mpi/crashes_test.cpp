// A loss of power, a kill, or a failing disk at each call that changes a file.
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <sstream>

#include "formats/patch.hpp"
#include "mpi/fixture.hpp"
#include "mpi/timeline.hpp"
#include "reader/recovery.hpp"
#include "support/caching_client.hpp"
#include "support/campaign.hpp"

namespace slabio::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t sparseness = 7;
#else
constexpr std::size_t sparseness = 1;
#endif

/// Syncs do nothing for a test but take time.
int without_syncs(const DiskCall& call, const MakeCall& make) {
    return call.kind == DiskCall::Kind::sync ? 0 : make();
}

std::string summary_of(const Settings& settings) {
    std::string changed;
    std::istringstream lines(to_toml(settings));
    for (std::string line; std::getline(lines, line);) {
        changed += to_toml({}).find(line + "\n") == std::string::npos ? line + "; " : "";
    }
    return changed;
}

class Crashes : public FileTest {
protected:
    /// Each transport, with checkpoints in the background and without; the collective route; and compression,
    /// where the format has it. Those that are not coherent run on caching clients.
    [[nodiscard]] std::vector<Settings> ways() const {
        const auto way = [](Background background, Transport transport, Codec codec = Codec::none) {
            return Settings{.sync = {.background = background},
                            .write = {.transport = transport},
                            .compression = {.codec = codec}};
        };
        const auto on_clients = [](Settings settings) {
            settings.file.coherent = false;
            return settings;
        };
        std::vector<Settings> ways{{},
                                   way(Background::off, Transport::posix),
                                   way(Background::on, Transport::posix),
                                   way(Background::on, Transport::mpiio),
                                   {.write = {.route = Route::collective}},
                                   {.file = {.coherent = false}, .write = {.aggregators = 1}},
                                   on_clients(way(Background::on, Transport::posix))};
        if (detail::PosixFile(folder + "/probe-" + std::to_string(rank()),
                              detail::PosixFile::Access::write_or_create)
                .uncached()) {
            ways.push_back(way(Background::on, Transport::direct));
        }
        if (!is_cdf5()) {
            ways.push_back(way(Background::automatic, Transport::automatic, Codec::deflate));
            ways.push_back(way(Background::on, Transport::automatic, Codec::deflate));
            ways.push_back(on_clients(way(Background::automatic, Transport::posix, Codec::deflate)));
        }
        return ways;
    }

    /// Whether a call is one of slabio's to the file, its journal or a scratch file. A folder need not take a
    /// sync, and a journal that cannot be removed does no harm.
    [[nodiscard]] bool can_fail(const DiskCall& call) const {
        return (call.path == path || call.path.starts_with(path + ".slabio") ||
                call.path.starts_with(folder + "/#")) &&
               call.kind != DiskCall::Kind::remove;
    }

    /// All cases with TEST_EFFORT=23; otherwise every few, and other ones in each format.
    [[nodiscard]] bool is_drawn(std::size_t number) const {
        const std::size_t one_in = (is_cdf5() ? 17U : 43U) * sparseness;
        return cases(1) >= 23 ||
               (number + std::strlen(GetParam())) % std::max<std::size_t>(one_in / cases(1), 1) == 0;
    }

    /// Other programs can fail only while a patch may be half done or, after a loss of power, while the
    /// journal has values in the file's stead.
    static bool needs_its_journal(const std::string& file, bool has_lost_power) {
        detail::RecoveredFile found = detail::recover(file);
        bool has_logged_values = false;
        if (found.journaled && has_lost_power) {
            found.journaled->for_each_parcel(*found.index, [&](auto&, auto*) { has_logged_values = true; });
        }
        return detail::pending_patch({file, detail::PosixFile::Access::read}) || has_logged_values ||
               (found.last_run && !found.last_run->patches.empty());
    }

    static void check_and_finish(const std::string& file, const std::vector<Promise>& promises,
                                 const Settings& settings, std::size_t seed, bool has_lost_power = false) {
        const HookedDisk disk(without_syncs);
        check_survivor(file, promises);
        if (std::filesystem::exists(file) && !needs_its_journal(file, has_lost_power)) {
            const std::size_t steps = stock_length(file, "time");
            ASSERT_LE(steps, Reader(MPI_COMM_SELF, file).info().steps);
            // Only a classic file can show zeros for what nobody has written.
            const auto is_fine = [&](auto value, std::size_t flat) {
                return value == value_at<decltype(value)>(flat) || value > 9e36 ||
                       (file.ends_with("cdf5") && value == 0);
            };
            std::vector<double> matrix(std::size_t{36} * 36);
            std::vector<float> field(144 * steps);
            stock_read(file, "matrix", matrix.data());
            stock_read(file, "field", field.data());
            for (std::size_t flat = 0; flat < matrix.size(); ++flat) {
                ASSERT_TRUE(is_fine(matrix[flat], flat) &&
                            (flat >= field.size() || is_fine(field[flat], flat)))
                    << "cell " << flat << " has " << matrix[flat] << " and "
                    << (flat < field.size() ? field[flat] : 0);
            }
            for (const Promise& promise : promises) {
                for (const std::size_t flat : promise.of_field || !promise.is_shown
                                                  ? std::vector<std::size_t>()
                                                  : flat_cells({36, 36}, promise.box)) {
                    ASSERT_EQ(matrix[flat], value_at<double>(flat));
                }
            }
        }
        const Ending ending = run({.comm = MPI_COMM_SELF, .path = file, .settings = settings, .seed = seed});
        ASSERT_FALSE(ending.first) << ending.first->what();
        ASSERT_FALSE(ending.at_close) << ending.at_close->what();
        check_finished(file);
    }

    /// A campaign in which `failing`'s calls fail with `error`, from number `first` on: once, or for good.
    /// Returns whether it came to that.
    [[nodiscard]] bool run_into_failure(const Campaign& campaign, std::size_t failing, std::size_t first,
                                        int error, bool lasts,
                                        const DiskHook& otherwise = without_syncs) const {
        std::size_t calls = 0;
        Ending ending;
        {
            const HookedDisk disk([&](const DiskCall& call, const MakeCall& make) {
                const bool counts = rank() == failing && can_fail(call);
                return counts && (calls++ == first || (lasts && calls > first)) ? error
                                                                                : otherwise(call, make);
            });
            std::optional<CachingClient> client;
            if (campaign.settings.file.coherent == false) {
                client.emplace(path);
            }
            ending = run(campaign);
        }
        if (sum_over_ranks(calls > first ? 1 : 0) == 0) {
            EXPECT_FALSE(ending.first || ending.at_close);
            return false;
        }
        // Without an error at close there is no writer, since the constructor failed.
        EXPECT_TRUE(ending.first || ending.at_close);
        EXPECT_EQ(sum_over_ranks(ending.at_close ? 1 : 0) % ranks(), 0);
        for (const auto& each : {ending.first, ending.at_close}) {
            if (each) {
                EXPECT_TRUE(throws(ErrorCode::io, {path, std::strerror(error)}, [&] { throw Error(*each); }));
            }
        }
        return true;
    }
};

INSTANTIATE_TEST_SUITE_P(Formats, Crashes, all_formats(), format_name);

// A patch that came back after a loss of power would cut the file to its old size.
TEST_P(Crashes, AResumeRemovesItsPatchDurablyBeforeItWrites) {
    define<int>("line", {10});
    open().close();
    std::vector<DiskCall::Kind> since_patch;
    bool has_patch = false;
    const HookedDisk watched([&](const DiskCall& call, const MakeCall& make) {
        if (has_patch && call.path == path) {
            since_patch.push_back(call.kind);
        }
        has_patch = has_patch || detail::text_of(call.bytes).ends_with("SLBPATCH");
        return make();
    });
    resume().close();
    if (rank() == 0) {
        const auto removal = std::ranges::find(since_patch, DiskCall::Kind::resize);
        ASSERT_GE(since_patch.end() - removal, 2);
        EXPECT_TRUE(removal[1] == DiskCall::Kind::sync);
    }
}

// Traps: a kill before HDF5's first flush, or after it has changed metadata, leaves a file that does not
// open. Every crash here also tests the order of writes and syncs, since only a sync makes a write certain.
TEST_P(Crashes, LossOfPowerOrKillAtAnyCallKeepsWhatWasCheckpointed) {
    for (const Settings& settings : ways()) {
        Timeline timeline(folder);
        const DiskHook watch = [&](auto& call, auto& make) { return timeline.watch(call, make); };
        std::vector<std::pair<std::uint64_t, Promise>> promises;
        Campaign campaign{.path = path, .settings = settings, .seed = 1, .mode = Mode::create};
        // An open file, which the next run replaces and closes unfinished, the third leaves open, and the
        // fourth finishes.
        ASSERT_TRUE(run_into_failure(campaign, 0, 25, EIO, true, watch));
        timeline.next_run();
        campaign.promise = [&](const Promise& promise) { promises.emplace_back(now(), promise); };
        campaign.steps = 0;
        ASSERT_FALSE(run_into_failure(campaign, 0, SIZE_MAX - 1, EIO, true, watch));
        timeline.next_run();
        campaign.mode = Mode::resume;
        campaign.steps = Campaign::all_steps;
        ++campaign.seed;
        ASSERT_TRUE(run_into_failure(campaign, 0, 50, EIO, true, watch));
        timeline.next_run();
        ++campaign.seed;
        ASSERT_FALSE(run_into_failure(campaign, 0, SIZE_MAX - 1, EIO, true, watch));
        timeline.next_run();
        timeline.share();

        const std::string target = folder + "/crashed-" + std::to_string(rank());
        const std::vector<std::uint64_t> moments = timeline.moments();
        Dice dice(7);
        const std::array<Timeline::Luck, 3> lucks{[] { return true; }, [] { return false; },
                                                  [&] { return dice.between(0, 1) == 1; }};
        std::size_t tried = 0;
        for (std::size_t i = rank(); i < 3 * moments.size() && !HasFailure(); i += ranks()) {
            if (!is_drawn(i / ranks())) {
                continue;
            }
            SCOPED_TRACE(testing::Message()
                         << "call " << i / 3 << ", luck " << i % 3 << ", " << summary_of(settings));
            // A promise holds from when it was made, which is before the next call has ended.
            const std::uint64_t until = i / 3 + 1 < moments.size() ? moments[i / 3 + 1] : UINT64_MAX;
            std::vector<Promise> made;
            for (const auto& [when, promise] : promises) {
                made.insert(made.end(), when < until ? 1 : 0, promise);
            }
            timeline.replay(moments[i / 3], lucks.at(i % 3), target);
            const std::string file = target + "/data." + GetParam();
            EXPECT_NO_THROW(check_and_finish(file, made, settings, i, i % 3 > 0));
            ++tried;
        }
        EXPECT_TRUE(tried > 0 || HasFailure()) << "of " << moments.size() << " calls";
        on_root([&] { std::filesystem::remove(path); });
    }
}

// Trap: ROMIO hangs, and syncs and closes report success after writes have failed.
TEST_P(Crashes, FailureOfAnyCallOnOneRankReachesAllAndAResumeFinishes) {
    constexpr std::array errors{ENOSPC, EIO, EDQUOT};
    for (const Settings& settings : ways()) {
        for (std::size_t failing = 0; failing < ranks(); ++failing) {
            constexpr std::size_t well_into_the_run = 23;
            bool reached = true;
            for (std::size_t first = 0; reached && sum_over_ranks(HasFailure() ? 1 : 0) == 0; ++first) {
                if (!is_drawn(first) && first != well_into_the_run) {
                    continue;
                }
                SCOPED_TRACE(testing::Message()
                             << "rank " << failing << ", call " << first << ", " << summary_of(settings));
                std::vector<Promise> promises;
                const Campaign campaign{
                    .path = path, .settings = settings, .seed = 5, .promise = [&](const Promise& promise) {
                        promises.push_back(promise);
                    }};
                reached = run_into_failure(campaign, failing, first, errors.at(first % 3), first % 2 == 0);
                const bool writes_little = failing > 0 && settings.write.aggregators == 1;
                EXPECT_TRUE(reached || first > well_into_the_run || writes_little)
                    << "the disk's calls are not being seen";
                EXPECT_NO_THROW(check_survivor(path, promises));
                on_root([&] {
                    EXPECT_NO_THROW(check_and_finish(path, promises, settings, first));
                    std::filesystem::remove(path);
                });
            }
        }
    }
}

// Trap: ROMIO hangs in a collective write when the disk fills.
TEST_P(Crashes, CollectiveRouteWritesNothingForWhichItHasNoRoom) {
    const auto variable = define<double>("large", {600, 600 * ranks()}, {.chunks = 300});
    Writer writer = open({.write = {.route = Route::collective}});
    put(writer, variable, {{0, 600 * rank()}, {600, 600}});
    std::size_t writes = 0;
    {
        const HookedDisk disk([&](const DiskCall& call, const MakeCall& make) {
            writes += call.path == path && call.kind == DiskCall::Kind::write ? 1U : 0U;
            return call.kind == DiskCall::Kind::reserve ? ENOSPC : make();
        });
        EXPECT_TRUE(throws(ErrorCode::io, {"cannot reserve", "No space left"}, [&] { writer.checkpoint(); }));
    }
    EXPECT_EQ(writes, 0);
}

}  // namespace
}  // namespace slabio::test
