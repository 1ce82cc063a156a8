// What a program can learn of a file's progress: what it found, what is missing, and whether the rest is
// right.
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include "mpi/fixture.hpp"
#include "support/posix_file.hpp"

namespace {

bool locks_work = true;

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" int flock(int descriptor, int operation) noexcept {
    errno = locks_work ? errno : ENOSYS;
    return locks_work ? static_cast<int>(syscall(SYS_flock, descriptor, operation)) : -1;
}

namespace slabio::test {
namespace {

using Boxes = std::vector<Box>;

class Progress : public FileTest {
protected:
    [[nodiscard]] Writer resume_as(const std::string& fingerprint) const {
        return {MPI_COMM_WORLD, path, schema, {.mode = Mode::resume, .fingerprint = fingerprint}};
    }

    /// Where a value of the matrix is in the file.
    [[nodiscard]] std::size_t place_of(double value) const {
        std::string bytes = detail::text_of(std::as_bytes(std::span(&value, 1)));
        if (is_cdf5()) {
            std::ranges::reverse(bytes);
        }
        const detail::PosixFile file(path, detail::PosixFile::Access::read);
        return detail::text_of(file.read(0, file.size())).find(bytes);
    }

    void spoil(double value) const {
        on_root([&] {
            detail::PosixFile(path, detail::PosixFile::Access::write)
                .write(place_of(value) + 3, detail::bytes_of("!"));
        });
    }

    /// Kind, box and cells of each.
    using Flaws = std::vector<std::tuple<Flaw::Kind, Box, std::size_t>>;
    [[nodiscard]] Flaws flaws() const {
        Flaws found;
        for (const Flaw& flaw : verify(MPI_COMM_WORLD, path).flaws) {
            found.emplace_back(flaw.kind, flaw.box, flaw.cells);
        }
        return found;
    }

    Variable<double> matrix = define<double>("matrix", {12, 10});
    Boxes rows = rows_of(matrix.shape);
};

INSTANTIATE_TEST_SUITE_P(Formats, Progress, all_formats(), format_name);

TEST_P(Progress, WriterTellsWhetherTheFileIsNewPartialOrComplete) {
    const auto found_and_put = [&](const Boxes& boxes) {
        Writer writer = resume();
        plan_and_put(writer, matrix, own_share(boxes));
        return std::pair(writer.found(), writer.close().complete);
    };
    EXPECT_EQ(found_and_put({rows[0]}), std::pair(Found::new_file, false));
    EXPECT_EQ(found_and_put(rows), std::pair(Found::partial, true));
    EXPECT_EQ(found_and_put({}), std::pair(Found::complete, true));
    EXPECT_EQ(open().found(), Found::new_file);
    crash_after([&](Writer& writer) { plan_and_put(writer, matrix, rows); });
    EXPECT_EQ(resume().found(), Found::partial);  // It has all its cells, but nobody has closed it.

    schema = {};
    schema.variable<int>("clock", {schema.unlimited_dimension("time")});
    crash_after([](Writer&) {});
    EXPECT_EQ(resume().found(), Found::partial);
}

// Trap: Yambo reuses another calculation's file.
TEST_P(Progress, AnotherFingerprintIsRefusedAndTheFileStaysAsItWas) {
    const auto refused = [&](const std::string& fingerprint, std::initializer_list<std::string_view> parts) {
        return throws(ErrorCode::schema_mismatch, parts, [&] { return resume_as(fingerprint); });
    };
    Writer writer = resume_as("Si 4x4x4");
    EXPECT_EQ(read().info().fingerprint, "Si 4x4x4");
    plan_and_put(writer, matrix, own_share(rows));
    writer.close();
    EXPECT_TRUE(refused("Si 8x8x8", {"fingerprint is \"Si 4x4x4\"", "program's is \"Si 8x8x8\""}));
    EXPECT_TRUE(refused("", {"program's is none"}));
    if (ranks() > 1) {
        EXPECT_TRUE(
            refused(is_last_rank() ? "Ge" : "Si 4x4x4", {"between ranks", "the fingerprint", "\"Ge\""}));
    }
    EXPECT_TRUE(
        throws(ErrorCode::invalid_argument, {"64 KiB"}, [&] { return resume_as(std::string(70'000, 'x')); }));
    EXPECT_EQ(files_in_folder(), std::vector{path});
    EXPECT_EQ(resume_as("Si 4x4x4").found(), Found::complete);
    EXPECT_TRUE(is_stored(matrix));

    crash_after([](Writer&) {});
    EXPECT_TRUE(refused("Si 4x4x4", {"fingerprint is none"}));
}

// Trap: Yambo takes the zeros in holes for results.
TEST_P(Progress, WriterAndReaderTellWhatIsMissingThoughItReadsAsZeros) {
    const auto lower = define<std::complex<float>>("lower", {4, 4}, {.triangle = Triangle::lower});
    crash_after([&](Writer& writer) {
        writer.put(matrix, {{0, 0}, {5, 10}}, std::vector<double>(50));
        put(writer, lower, {{0, 0}, {3, 3}});
        put(writer, lower, {{3, 1}, {1, 3}});
        writer.checkpoint();
    });
    const auto check = [&](const auto& file) {
        EXPECT_TRUE(file.is_written(matrix, {{1, 2}, {4, 3}}));
        EXPECT_TRUE(file.is_written(matrix, {{12, 0}, {0, 10}}));
        EXPECT_FALSE(file.is_written(matrix, {{1, 2}, {5, 3}}));
        EXPECT_EQ(file.missing(matrix), (Boxes{{{5, 0}, {7, 10}}}));
        EXPECT_EQ(file.missing(matrix, {{4, 4}, {2, 2}}), (Boxes{{{5, 4}, {1, 2}}}));
        EXPECT_EQ(file.missing(lower), (Boxes{{{3, 0}, {1, 1}}}));
        EXPECT_TRUE(
            throws(ErrorCode::invalid_argument, {path, "rank " + std::to_string(rank()), "outside"}, [&] {
                return file.missing(matrix, {{12, 0}, {1, 1}});
            }));
    };
    check(read());
    EXPECT_EQ(read().missing(read().variable<float>("lower")), (Boxes{{{3, 0, 0}, {1, 1, 2}}}));
    barrier();
    Writer writer = resume();
    check(writer);
    put(writer, matrix, rows[5 + rank()]);
    EXPECT_TRUE(writer.is_written(matrix, rows[5 + rank()]));
    writer.checkpoint();
    EXPECT_EQ(writer.missing(matrix), (Boxes{{{5 + ranks(), 0}, {7 - ranks(), 10}}}));
}

TEST_P(Progress, WriterReadsBackAnEarlierRunsCellsItsOwnAndOtherRanks) {
    const Box top{{0, 0}, {5, 10}};
    crash_after([&](Writer& writer) { plan_and_put(writer, matrix, {top}); });
    Writer writer = resume();
    EXPECT_EQ(writer.read(matrix, top), values_of<double>(matrix.shape, top));
    EXPECT_EQ(writer.read(matrix, IndexMap(std::vector{42, 7})), (std::vector{43.0, 8.0}));
    EXPECT_TRUE(
        throws(ErrorCode::missing_data, {"[11:12, 0:10]"}, [&] { return writer.read(matrix, rows[11]); }));
    barrier();

    const Box own{{0, rank()}, {6, 1}};
    for (std::size_t salt = 1; salt < 3; ++salt) {
        put(writer, matrix, own, salt);
        EXPECT_EQ(writer.read(matrix, own), values_of<double>(matrix.shape, own, salt));
    }
    writer.checkpoint();
    const Box all{{0, 0}, {6, ranks()}};
    std::vector<double> spread(2 * all.cells());
    writer.get(matrix, all, strided(spread.data(), {6, ranks()}, {2 * ranks(), 2}));
    std::erase(spread, 0.0);
    EXPECT_EQ(spread, values_of<double>(matrix.shape, all, 2));
    writer.close();
    EXPECT_TRUE(throws(ErrorCode::usage, {"closed"}, [&] { return writer.read(matrix, top); }));
}

TEST_P(Progress, CompressedCellsAreReadBackOnceTheRanksHaveMet) {
    if (is_cdf5()) {
        GTEST_SKIP() << "CDF-5 has no compression";
    }
    Writer writer = open({.compression = {.codec = Codec::deflate}});
    for (std::size_t salt = 0; salt < 3; ++salt) {
        put(writer, matrix, rows[rank()], salt);
        EXPECT_TRUE(
            throws(ErrorCode::usage, {"checkpoint()"}, [&] { return writer.read(matrix, rows[rank()]); }));
        writer.checkpoint();
        const Box all{{0, 0}, {ranks(), 10}};
        EXPECT_EQ(writer.read(matrix, all), values_of<double>(matrix.shape, all, salt));
    }
}

TEST_P(Progress, VerifyNamesEachCorruptAndEachMissingRegion) {
    Writer writer = open();
    plan_and_put(writer, matrix, own_share({rows.begin(), rows.begin() + 8}));
    if (is_last_rank()) {
        writer.put(matrix, {{8, 0}, {2, 5}, {1, 2}},
                   std::vector<double>{81, 83, 85, 87, 89, 91, 93, 95, 97, 99});
        writer.put(matrix, IndexMap(std::vector{99, 81}), std::vector<double>{100, 82});
    }
    writer.close();
    EXPECT_EQ(verify(MPI_COMM_WORLD, path).checked_cells, 92);
    for (const double value : {15, 76, 93}) {
        spoil(value);
    }
    EXPECT_EQ(flaws(), (Flaws{{Flaw::Kind::missing, whole(matrix.shape), 28},
                              {Flaw::Kind::corrupt, rows[1], 10},
                              {Flaw::Kind::corrupt, rows[7], 10},
                              {Flaw::Kind::corrupt, {{8, 0}, {2, 9}}, 10}}));

    writer = resume();
    for (const Box& row : own_share({rows[1], rows[7], rows[8], rows[9], rows[10]})) {
        put(writer, matrix, row);
    }
    writer.checkpoint();
    EXPECT_EQ(flaws(), (Flaws{{Flaw::Kind::missing, rows[11], 10}}));
    plan_and_put(writer, matrix, own_share(rows));
    writer.close();
    EXPECT_TRUE(verify(MPI_COMM_WORLD, path).sound());
}

TEST_P(Progress, VerifyCountsTheCellsThatHaveNoChecksum) {
    crash_after([&](Writer& writer) { plan_and_put(writer, matrix, {rows[0]}); }, Mode::create,
                {.sync = {.checksums = false}});
    Writer writer = resume();
    plan_and_put(writer, matrix, own_share(rows));
    writer.checkpoint();
    on_root([&] { put(writer, matrix, {{3, 0}, {1, 4}}); });
    writer.close();
    const Verification found = verify(MPI_COMM_WORLD, path);
    EXPECT_EQ(std::tuple(found.sound(), found.checked_cells, found.unchecked_cells),
              std::tuple(true, 104, 16));
}

// Trap: a killed CDF-5 writer's file is short, and reads beyond its end succeed.
TEST_P(Progress, CellsBeyondTheEndOfAShortFileAreMissingAndAreWrittenAgain) {
    const auto cut_after_a_kill = [&](bool has_checkpoint) {
        crash_after([&](Writer& writer) {
            for (const Box& row : writer.plan(matrix, rows)) {
                put(writer, matrix, row);
            }
            has_checkpoint ? writer.checkpoint() : void();
        });
        on_root([&] { std::filesystem::resize_file(path, place_of(76) + 4); });
    };
    cut_after_a_kill(false);
    for (const Box& row : rows) {
        const Reader reader = read();
        EXPECT_TRUE(!reader.is_written(matrix, row) ||
                    reader.read(matrix, row) == values_of<double>(matrix.shape, row));
    }
    barrier();
    cut_after_a_kill(true);
    if (!is_cdf5()) {
        EXPECT_TRUE(throws(ErrorCode::bad_file, {"truncated"}, [&] { return read(); }));
        EXPECT_TRUE(throws(ErrorCode::bad_file, {"truncated"}, [&] { return resume(); }));
        return;
    }
    const Boxes lost{{{7, 5}, {1, 5}}, {{8, 0}, {4, 10}}};
    EXPECT_EQ(read().missing(matrix), lost);
    EXPECT_EQ(read().info().damage.size(), 1);
    crash_after([](Writer&) {}, Mode::resume);  // The file has its length again.
    EXPECT_EQ(read().missing(matrix), lost);
    barrier();
    Writer writer = resume();
    EXPECT_EQ(sum_over_ranks(plan_and_put(writer, matrix, own_share(rows))), 5);
    writer.close();
    EXPECT_TRUE(is_stored(matrix));

    on_root([&] { std::filesystem::resize_file(path, place_of(76)); });
    EXPECT_EQ(read().info().state, FileState::partial);
    EXPECT_EQ(read().missing(matrix), lost);
    EXPECT_TRUE(throws(ErrorCode::bad_file, {"cut short"}, [&] { return flaws(); }));
}

TEST_P(Progress, JournalThatIsNewerThanItsFileCountsOnlyAsFarAsTheFileGoes) {
    const auto clock = schema.variable<int>("clock", {schema.unlimited_dimension("time")});
    const auto large = define<float>("large", {100'000});  // too large for the journal to hold
    crash_after([&](Writer& writer) {
        for (int step = 0; step < 2; ++step) {
            std::filesystem::copy_file(path, folder + "/older",
                                       std::filesystem::copy_options::overwrite_existing);
            writer.next_step();
            for (int twice = 0; twice < 2;
                 ++twice) {  // The second takes the step's patch out of the journal.
                writer.put(clock, step);
                put(writer, large, {{25'000 * static_cast<std::size_t>(2 * step + twice)}, {25'000}});
                writer.checkpoint();
            }
        }
    });
    on_root([&] { std::filesystem::rename(folder + "/older", path); });
    EXPECT_EQ(read().read(clock), std::vector{0});
    EXPECT_EQ(read().info().damage.size(), 1);
    crash_after(
        [&](Writer& writer) {
            EXPECT_EQ(writer.next_step(), 1);
            writer.checkpoint();
        },
        Mode::resume);
    EXPECT_EQ(read().missing(clock, whole({2})), (std::vector{Box{{1}, {1}}}));
}

// Trap: HDF5 refuses a file system that has no locks.
TEST_P(Progress, WritingWorksWhereTheFileSystemHasNoLocks) {
    locks_work = false;
    Writer writer = open();
    plan_and_put(writer, matrix, own_share(rows));
    writer.close();
    EXPECT_EQ(resume().found(), Found::complete);
    locks_work = true;
    EXPECT_TRUE(is_stored(matrix));
}

TEST_P(Progress, RankThatWaitsLongSaysAtWhichCheckpointAndForWhichCall) {
    if (ranks() != 2 || !is_cdf5()) {
        GTEST_SKIP() << "once is enough";
    }
    const auto said_while = [&](const std::function<void(Writer&, const std::function<void()>&)>& work) {
        Writer writer = open({.sync = {.checkpoints = 3, .warn_after = 1}});
        testing::internal::CaptureStderr();
        work(writer, [] { std::this_thread::sleep_for(std::chrono::milliseconds(1500 * rank())); });
        writer.close();
        return testing::internal::GetCapturedStderr();
    };
    const std::string after_puts = said_while([&](Writer& writer, const auto& dawdle) {
        for (const Box& box : writer.plan(matrix, own_share(rows))) {
            box == rows[5] ? dawdle() : void();
            put(writer, matrix, box);
        }
    });
    const std::string in_call = said_while([&](Writer& writer, const auto& dawdle) {
        writer.checkpoint();
        dawdle();
        writer.checkpoint();
    });
    const std::string start = "slabio: " + path + ": rank 0 has waited 1 s at checkpoint";
    const std::string in_close =
        "slabio: " + path + ": rank 0 has waited 1 s at the last checkpoint, in close";
    EXPECT_TRUE(rank() == 1 ? after_puts.empty() : after_puts.starts_with(in_close)) << after_puts;
    EXPECT_TRUE(rank() == 1
                    ? in_call.empty()
                    : in_call.starts_with(start + "() number 2; the other ranks should be in checkpoint"))
        << in_call;
}

}  // namespace
}  // namespace slabio::test
