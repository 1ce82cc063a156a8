// A loss of power or a kill at each call, while a file gets definitions, attributes, rows and masked steps.
#include <filesystem>

#include "mpi/fixture.hpp"
#include "mpi/timeline.hpp"

namespace slabio::test {
namespace {

/// Each iteration has a variable of its own, adds rows, a step and a string, and replaces the history. The
/// attributes are so many, and the history so long, that HDF5 moves them to a heap.
class GrowthCrashes : public FileTest {
protected:
    static constexpr std::size_t iterations = 5;

    GrowthCrashes() {
        schema.variable<float>("sst", {schema.unlimited_dimension("time"), schema.dimension("x", 40)},
                               {.fill_value = -1, .masked = true});
        if (!is_cdf5()) {
            schema.variable<int>("energy", {schema.growing_dimension("event")}, {.chunks = 8});
        }
    }

    static std::string history_after(std::size_t done) {
        std::string history(done % 2 == 0 ? 5000 + done : done, 'h');
        return history;
    }
    static std::string name_in(std::size_t iteration) { return "data/" + std::to_string(iteration) + "/v"; }
    static std::size_t done_in(const Schema& in_file) {
        const AttributeValue* done = find_attribute(in_file.groups()[0].attributes, "done");
        return done != nullptr ? done->values<std::size_t>()[0] : 0;
    }

    /// Rank 0 has the odd cells, and the last rank the rest.
    void run(MPI_Comm comm, const std::string& file, const Settings& settings, std::size_t until,
             const std::function<void(std::size_t)>& promise) const {
        const bool is_first = comm == MPI_COMM_SELF || rank() == 0;
        const bool is_last = comm == MPI_COMM_SELF || is_last_rank();
        Writer writer(comm, file, schema, {.mode = Mode::resume, .settings = settings});
        Schema own = writer.schema();
        for (std::size_t done = done_in(own); done < until; promise(++done)) {
            if (writer.steps() == done) {
                writer.next_step();
            }
            if (is_last) {
                writer.put(writer.variable<float>("sst"), {{3}, {5}}, std::vector<float>(5, 7));
            }
            if (!is_cdf5()) {
                if (own.find_variable(name_in(done)) == nullptr) {  // The clock may have saved it.
                    own.attribute(
                        own.variable<double>(name_in(done), {own.dimension(name_in(done) + "n", 600)}),
                        "labels", std::vector<std::string>{"x", "y"});
                    writer.define(own);
                }
                const auto v = writer.variable<double>(name_in(done));
                writer.put_strings({"log", {"time"}}, {history_after(done + 1)}, done);
                writer.put_strings({"last"}, {history_after(done + 1)});
                const std::size_t first = writer.append({"event"}, is_first ? 5 : 0);
                if (is_first) {
                    put(writer, writer.variable<int>("energy"), {{first}, {5}});
                }
                if (is_last) {
                    put(writer, v, whole(v.shape));
                }
            }
            for (const char* name : {"a", "b"}) {
                writer.attribute(name + std::to_string(done), done);
            }
            writer.attribute("history", history_after(done + 1));
            writer.attribute("done", done + 1);
            writer.checkpoint();
        }
        writer.close();
    }

    /// After a kill, unlike a loss of power, a checkpoint counts whole or not at all.
    void check(const std::string& file, std::size_t promised, bool is_whole) const {
        const Reader reader(MPI_COMM_SELF, file);
        ASSERT_NE(reader.info().state, FileState::foreign);
        ASSERT_EQ(reader.info().problem, "");
        const std::size_t done = done_in(reader.schema());
        ASSERT_GE(done, promised);
        ASSERT_TRUE(done == 0 || find_attribute(reader.schema().groups()[0].attributes, "history")->text() ==
                                     history_after(done));
        for (const Flaw& flaw : verify(MPI_COMM_SELF, file).flaws) {
            ASSERT_EQ(flaw.kind, Flaw::Kind::missing) << flaw.variable << flaw.cause;
        }
        if (is_cdf5()) {
            return;
        }
        const auto energy = reader.variable<int>("energy");
        ASSERT_EQ(energy.shape[0], 5 * done);
        const std::size_t sure = is_whole ? done : promised;
        ASSERT_EQ(reader.read(energy, {{0}, {5 * sure}}), values_of<int>(energy.shape, {{0}, {5 * sure}}));
        ASSERT_TRUE(done == 0 || reader.strings("last")[0] == history_after(done));
        for (std::size_t i = 0; i < sure; ++i) {
            ASSERT_EQ(reader.strings("log").at(i), history_after(i + 1));
            ASSERT_EQ(reader.read(reader.variable<double>(name_in(i))),
                      values_of<double>({600}, {{0}, {600}}));
        }
    }
};

INSTANTIATE_TEST_SUITE_P(Formats, GrowthCrashes, all_formats(), format_name);

TEST_P(GrowthCrashes, LossOfPowerOrKillAtAnyCallKeepsWhatWasCheckpointed) {
#ifdef __SANITIZE_ADDRESS__
    const std::size_t one_in = 23;
#else
    const std::size_t one_in = std::max<std::size_t>(5 / cases(1), 1);
#endif
    for (const Background background : {Background::automatic, Background::on}) {
        const Settings settings{.sync = {.background = background}, .write = {.buffer = 1U << 20U}};
        Timeline timeline(folder);
        std::vector<std::uint64_t> promises;
        for (const std::size_t until : {std::size_t{2}, iterations}) {
            const HookedDisk disk([&](auto& call, auto& make) { return timeline.watch(call, make); });
            run(MPI_COMM_WORLD, path, settings, until, [&](std::size_t) { promises.push_back(now()); });
            timeline.next_run();
        }
        timeline.share();

        const HookedDisk disk([](const DiskCall& call, const MakeCall& make) {
            return call.kind == DiskCall::Kind::sync ? 0 : make();
        });
        const std::string target = folder + "/crashed-" + std::to_string(rank());
        const std::string file = target + "/data." + GetParam();
        const std::vector<std::uint64_t> moments = timeline.moments();
        Dice dice(3);
        const std::array<Timeline::Luck, 3> lucks{[] { return true; }, [] { return false; },
                                                  [&] { return dice.between(0, 1) == 1; }};
        std::size_t tried = 0;
        for (std::size_t i = rank() * one_in; i < 3 * moments.size() && !HasFailure();
             i += ranks() * one_in) {
            SCOPED_TRACE(testing::Message() << "call " << i / 3 << ", luck " << i % 3);
            const std::uint64_t until = i / 3 + 1 < moments.size() ? moments[i / 3 + 1] : UINT64_MAX;
            const auto promised =
                static_cast<std::size_t>(std::ranges::lower_bound(promises, until) - promises.begin());
            timeline.replay(moments[i / 3], lucks.at(i % 3), target);
            if (std::filesystem::exists(file) || promised > 0) {
                EXPECT_NO_THROW(check(file, promised, i % 3 == 0));
            }
            EXPECT_NO_THROW(run(MPI_COMM_SELF, file, settings, iterations, [](std::size_t) {}));
            EXPECT_NO_THROW(check(file, i % 3 == 0 ? iterations : promised, i % 3 == 0));
            EXPECT_EQ(stock_length(file, "time"), iterations);
            ++tried;
        }
        EXPECT_GT(tried, 0);
        on_root([&] { std::filesystem::remove(path); });
    }
}

}  // namespace
}  // namespace slabio::test
