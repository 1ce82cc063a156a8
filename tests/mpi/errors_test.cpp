// Bad input and failures: a clear error, no hang, and nothing lost.
#include <filesystem>
#include <fstream>

#include "mpi/fixture.hpp"
#include "mpi/syncs.hpp"

namespace slabio::test {
namespace {

constexpr auto bad = ErrorCode::invalid_argument;

template <class Values>
concept CanBePutInFloats = requires(Writer writer, Variable<float> variable, Values values) {
    writer.put(variable, Box{}, values);
};
static_assert(CanBePutInFloats<std::span<const float>> && !CanBePutInFloats<std::vector<double>>);

class Errors : public FileTest {
protected:
    void store_all() {
        Writer writer = open();
        plan_and_put(writer, variable, mine);
        writer.close();
    }

    Variable<float> variable = define<float>("kernel", {12, 4});
    std::vector<Box> mine = own_share(rows_of(variable.shape));
    std::string last_rank = "rank " + std::to_string(ranks() - 1);
};

INSTANTIATE_TEST_SUITE_P(Formats, Errors, all_formats(), format_name);

TEST_P(Errors, BadPutThrowsOnItsRankAndLeavesTheWriterUsable) {
    Writer writer = open();
    const std::vector<float> four(4);
    const std::vector<double> doubles(4);
    for (const Box& box : writer.plan(variable, mine)) {
        if (is_last_rank()) {
            EXPECT_TRUE(throws(
                bad, {path + ": " + last_rank + ": box [12:13, 0:4] lies outside \"kernel\" (12 × 4)"}, [&] {
                    writer.put(variable, {{12, 0}, {1, 4}}, four);
                }));
            EXPECT_TRUE(throws(bad, {"outside"}, [&] {
                writer.put(variable, {{2, 0}, {SIZE_MAX, 4}}, four);
            }));
            EXPECT_TRUE(throws(bad, {"1 starts"}, [&] { writer.put(variable, {{0}, {4}}, four); }));
            EXPECT_TRUE(throws(bad, {"size is 3", "4 cells"},
                               [&] { writer.put(variable, box, std::span(four).first(3)); }));
            EXPECT_TRUE(throws(bad, {"float64", "float32"},
                               [&] { writer.put(variable, box, Type::float64, doubles.data(), 4); }));
            EXPECT_TRUE(throws(bad, {"null"}, [&] { writer.put(variable, box, Type::float32, nullptr, 4); }));
            EXPECT_TRUE(throws(ErrorCode::not_found, {"\"kernal\"", "\"kernel\""},
                               [&] { writer.put(Variable<float>{{"kernal"}}, box, four); }));
        }
        put(writer, variable, box);
    }
    writer.close();
    EXPECT_TRUE(is_stored(variable));
    EXPECT_TRUE(throws(ErrorCode::usage, {"closed"}, [&] { put(writer, variable, mine[0]); }));
    EXPECT_TRUE(writer.close().complete);
}

TEST_P(Errors, BadPlanOnOneRankThrowsOnAllAndLeavesTheWriterUsable) {
    const auto other = define<int>("other", {});
    Writer writer = open();
    EXPECT_TRUE(throws(bad, {last_rank, "[0:13, 0:4]"}, [&] {
        writer.plan(variable, {{{0, 0}, {is_last_rank() ? 13 : 1, 4}}});
    }));
    if (ranks() > 1) {
        EXPECT_TRUE(throws(ErrorCode::usage, {"plans \"other\""},
                           [&] { writer.plan(is_last_rank() ? AnyVariable(other) : variable, {}); }));
    }
    plan_and_put(writer, variable, mine);
    writer.close();
    EXPECT_TRUE(is_stored(variable));
}

// Trap: an arbitrary rank wins, or the job hangs.
TEST_P(Errors, SchemasThatDifferBetweenRanksAreNamedOnEveryRank) {
    if (ranks() == 1) {
        GTEST_SKIP() << "needs two ranks";
    }
    store_all();
    const Schema common = schema;
    const auto refused = [&](std::initializer_list<std::string_view> parts) {
        auto result = throws(ErrorCode::schema_mismatch, parts, [&] { return open(); });
        schema = common;
        return result;
    };
    const bool odd = is_last_rank();
    schema.attribute(variable, "units", odd ? "eV" : "Ha");
    EXPECT_TRUE(refused({"\"units\"", "\"Ha\" on rank 0", "\"eV\" on " + last_rank}));
    schema.attribute("grid", std::vector(odd ? 3 : 2, 1));
    EXPECT_TRUE(refused({"\"grid\"", "[1, 1, 1]"}));
    schema.variable<int>(odd ? "this" : "that");
    EXPECT_TRUE(refused({"\"this\"", "\"that\""}));
    schema.dimension("n", odd ? 5 : 6);
    EXPECT_TRUE(refused({"\"n\" is 6 on rank 0, but 5"}));
    EXPECT_TRUE(throws(ErrorCode::schema_mismatch, {"the path"},
                       [&] { return Writer(MPI_COMM_WORLD, path + (odd ? "2" : ""), schema); }));
    EXPECT_TRUE(is_stored(variable));
}

TEST_P(Errors, RefusedCreationLeavesTheOldFileAndNothingElse) {
    store_all();
    const auto fails = [&](ErrorCode code, std::initializer_list<std::string_view> parts,
                           const WriterOptions& options) {
        return throws(code, parts, [&] { return Writer(MPI_COMM_WORLD, path, schema, options); });
    };
    EXPECT_TRUE(fails(ErrorCode::exists, {path, "exists"}, {.mode = Mode::create_new}));
    EXPECT_TRUE(fails(ErrorCode::settings, {"absent.toml"}, {.config_file = "absent.toml"}));

    const Schema good = schema;
    // Trap: a bare code from the library.
    define<double>("large", {40000, 40000}, {.chunks = 32768});
    EXPECT_TRUE(fails(bad, {"\"large\"", "4 GiB"}, {}));
    schema = good;
    define<double>("one", {1UL << 59U}, {.chunks = ChunkRule::contiguous});
    define<double>("two", {1UL << 59U}, {.chunks = ChunkRule::contiguous});
    EXPECT_TRUE(fails(bad, {"overflow"}, {}));
    if (!path.ends_with(".h5")) {
        schema = good;
        schema.variable<int>(" starts with a blank");
        EXPECT_TRUE(fails(ErrorCode::unsupported, {"\" starts with a blank\""}, {}));
    }
    EXPECT_TRUE(is_stored(variable));
    EXPECT_EQ(files_in_folder(), std::vector{path});
}

TEST_P(Errors, UnwritablePathsAreNamed) {
    const auto refused = [&](const std::string& name, std::string_view why) {
        return throws(ErrorCode::io, {name, why}, [&] { return Writer(MPI_COMM_WORLD, name, schema); });
    };
    EXPECT_TRUE(refused(folder + "/absent/data." + GetParam(), "no directory"));
    EXPECT_TRUE(refused(folder, "is a directory"));
    EXPECT_TRUE(refused(folder + "/" + std::string(250, 'x'), "too long"));
    EXPECT_TRUE(files_in_folder().empty());
}

TEST_P(Errors, SecondWriterIsRefused) {
    Writer writer = open();
    EXPECT_TRUE(throws(ErrorCode::locked, {"another writer"}, [&] { return open(); }));
    plan_and_put(writer, variable, mine);
    writer.close();
    EXPECT_TRUE(is_stored(variable));
}

TEST_P(Errors, FileOfNoKnownFormatIsRefusedAndKept) {
    EXPECT_TRUE(throws(ErrorCode::not_found, {path}, [&] { return read(); }));
    on_root([&] { std::ofstream(path) << "a thesis"; });
    EXPECT_TRUE(throws(ErrorCode::bad_file, {path, "not a NetCDF or HDF5 file"}, [&] { return read(); }));
    EXPECT_TRUE(throws(ErrorCode::bad_file, {path, "not a NetCDF or HDF5 file"}, [&] { return resume(); }));
    EXPECT_EQ(std::filesystem::file_size(path), 8);
}

TEST_P(Errors, TruncatedFileNeverGivesValues) {
    store_all();
    on_root([&] {
        std::filesystem::resize_file(path, is_cdf5() ? 4096 + 100 : std::filesystem::file_size(path) / 2);
    });
    EXPECT_TRUE(throws(is_cdf5() ? ErrorCode::missing_data : ErrorCode::bad_file,
                       {path, is_cdf5() ? "cut short" : "truncated"}, [&] { return read().read(variable); }));
}

TEST_P(Errors, BadReadsAreNamed) {
    store_all();
    const Reader reader = read();
    std::vector<float> three(3);
    EXPECT_TRUE(throws(bad, {"float32, not float64"}, [&] { return reader.variable<double>("kernel"); }));
    EXPECT_TRUE(
        throws(ErrorCode::not_found, {"\"Kernel\""}, [&] { return reader.variable<float>("Kernel"); }));
    EXPECT_TRUE(throws(bad, {"outside"}, [&] { return reader.read(variable, {{0, 0}, {1UL << 40U, 4}}); }));
    EXPECT_TRUE(throws(bad, {"size is 3"}, [&] { reader.get(variable, mine[0], three); }));
}

TEST_P(Errors, FailedSyncReachesEveryRankAndWhatWasCheckpointedStays) {
    for (const SyncMode mode : {SyncMode::min_blocks, SyncMode::independent}) {
        Writer writer = open({.sync = {.mode = mode}});
        put(writer, variable, mine[0]);
        writer.checkpoint();
        syncs().fail = is_last_rank();
        EXPECT_TRUE(throws(ErrorCode::io, {last_rank, "No space left"}, [&] {
            plan_and_put(writer, variable, mine);
            writer.checkpoint();
        }));
        EXPECT_TRUE(throws(ErrorCode::io, {last_rank, "No space left"}, [&] { writer.close(); }));
        syncs().fail = false;
        barrier();

        writer = resume();
        EXPECT_LT(plan_and_put(writer, variable, mine), mine.size());
        writer.close();
        EXPECT_TRUE(is_stored(variable));
    }
}

TEST_P(Errors, FailedWriteNamesItsCauseAndIsNotRecorded) {
    const auto large = define<float>("large", {1024, 1024}, {.chunks = 1024});
    Writer writer = open();
    if (is_last_rank()) {
        EXPECT_TRUE(throws(ErrorCode::io, {"cannot write", "File too large"}, [&] {
            const FileSizeLimit limit(true, 1);  // for the values, or a save that comes before them
            put(writer, large, whole(large.shape));
            for (;;) {  // It fails in the background, and a later call says so, even one that writes nothing.
                writer.put(variable, {{0, 0}, {0, 0}}, std::span<const float>());
            }
        }));
    }
    EXPECT_TRUE(throws(ErrorCode::io, {last_rank, "File too large"}, [&] { writer.close(); }));
    EXPECT_EQ(read().written_fraction(large), 0);
}

TEST_P(Errors, ExceptionOnOneRankReachesTheOthersAndKeepsWhatWasPut) {
    const auto run = [&] {
        Writer writer = open();
        for (const Box& box : writer.plan(variable, mine)) {
            put(writer, variable, box);
            if (is_last_rank()) {
                throw Error(ErrorCode::internal, "the solver diverged");
            }
        }
        writer.close();
    };
    EXPECT_TRUE(is_last_rank() ? throws(ErrorCode::internal, {"diverged"}, run)
                               : throws(ErrorCode::rank_left, {last_rank}, run));
    const Reader reader = read();
    EXPECT_EQ(reader.info().state, FileState::partial);
    EXPECT_EQ(reader.read(variable, mine[0]), values_of<float>(variable.shape, mine[0]));
}

TEST_P(Errors, RanksInDifferentCollectiveCallsGetAnErrorAndLoseNothing) {
    if (ranks() == 1) {
        GTEST_SKIP() << "needs two ranks";
    }
    Writer writer = open();
    plan_and_put(writer, variable, mine);
    EXPECT_TRUE(throws(ErrorCode::usage, {last_rank + " called plan"}, [&] {
        is_last_rank() ? static_cast<void>(writer.plan(variable, {})) : static_cast<void>(writer.close());
    }));
    EXPECT_TRUE(is_stored(variable));
}

}  // namespace
}  // namespace slabio::test
