// Paths, side files, and names and sizes that the libraries take badly.
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "mpi/fixture.hpp"
#include "support/disk.hpp"

namespace slabio::test {
namespace {

namespace fs = std::filesystem;

class Names : public FileTest {
protected:
    void write_and_read_back(const std::string& to) const {
        for (const Mode mode : {Mode::create, Mode::resume}) {
            Writer writer(MPI_COMM_WORLD, to, schema, {.mode = mode});
            plan_and_put(writer, plain, own_share(rows_of(plain.shape)));
            EXPECT_TRUE(writer.close().complete) << to;
        }
        EXPECT_EQ(Reader(MPI_COMM_WORLD, to).read(plain), values_of<int>(plain.shape, whole(plain.shape)));
        barrier();
    }

    [[nodiscard]] testing::AssertionResult is_refused(std::initializer_list<std::string_view> words) const {
        return throws(ErrorCode::unsupported, words, [&] { return open(); });
    }

    [[nodiscard]] bool is_hdf5() const { return path.ends_with(".h5"); }

    Variable<int> plain = define<int>("plain", {4, 3});
};

INSTANTIATE_TEST_SUITE_P(Formats, Names, all_formats(), format_name);

TEST_P(Names, WriterFinishesItsOwnFileWhenItsFolderIsMovedAndTheNameUsedAgain) {
    const std::string name = std::string("/out.") + GetParam();
    on_root([&] { fs::create_directory(folder + "/run"); });
    Writer first(MPI_COMM_WORLD, folder + "/run" + name, schema);
    on_root([&] {
        fs::rename(folder + "/run", folder + "/old");
        fs::create_directory(folder + "/run");
    });
    Writer second(MPI_COMM_WORLD, folder + "/run" + name, schema);
    plan_and_put(second, plain, own_share(rows_of(plain.shape)), 2);
    second.close();
    plan_and_put(first, plain, own_share(rows_of(plain.shape)), 1);
    first.close();
    for (const auto& [place, salt] : {std::pair("/old", 1U), {"/run", 2U}}) {
        const std::string file = folder + place + name;
        EXPECT_EQ(Reader(MPI_COMM_WORLD, file).read(plain),
                  values_of<int>(plain.shape, whole(plain.shape), salt));
        EXPECT_TRUE(verify(MPI_COMM_WORLD, file).sound());
        EXPECT_FALSE(fs::exists(file + ".slabio-journal"));
    }
}

TEST_P(Names, LinkAtASideFileIsNeverFollowed) {
    const std::string victim = folder + "/victim";
    on_root([&] {
        std::ofstream(victim) << "precious";
        fs::create_symlink(victim, path + ".slabio-new");
    });
    write_and_read_back(path);
    on_root([&] { fs::create_symlink(victim, journal()); });
    EXPECT_TRUE(throws(ErrorCode::io, {journal(), "symbolic link"}, [&] { return open(); }));
    EXPECT_TRUE(throws(ErrorCode::io, {journal(), "symbolic link"}, [&] { return resume(); }));
    EXPECT_EQ(fs::file_size(victim), 8);
    EXPECT_EQ(read().info().state, FileState::complete);
}

TEST_P(Names, JournalIsAsReadableAsItsFile) {
    write_and_read_back(path);
    for (const auto permissions : {fs::perms{0600}, fs::perms{0664}}) {
        for (const Mode mode : {Mode::create, Mode::resume}) {
            on_root([&] { fs::permissions(path, permissions); });
            const Writer writer(MPI_COMM_WORLD, path, schema, {.mode = mode});
            EXPECT_EQ(fs::status(journal()).permissions(), permissions);
            EXPECT_EQ(fs::status(path).permissions(), permissions);
        }
    }
}

TEST_P(Names, PathMayHaveColonsBackslashesOrADriversPrefix) {
    on_root([&] { fs::create_directory(folder + "/12:00"); });
    const std::string ending = std::string(".") + GetParam();
    for (const std::string& name : {std::string("/12:00:00"), std::string("/12:00/a"), std::string("/a\\b"),
                                    "/" + std::string(230, 'n')}) {
        const std::string file = (folder + name).append(ending);
        write_and_read_back(file);
        EXPECT_TRUE(fs::exists(file));
    }
    write_and_read_back("ufs:" + path);
    EXPECT_TRUE(is_stored(plain));
}

TEST_P(Names, FileNameWithNoRoomForItsJournalsIsRefusedButCanBeRead) {
    const std::string longest = folder + "/" + std::string(250, 'n');
    EXPECT_TRUE(throws(ErrorCode::io, {"250 bytes", "may have 240"},
                       [&] { return Writer(MPI_COMM_WORLD, longest, schema); }));
    write_and_read_back(path);
    on_root([&] { fs::rename(path, longest); });
    EXPECT_EQ(Reader(MPI_COMM_WORLD, longest).info().state, FileState::complete);
}

TEST_P(Names, LackOfDescriptorsOnOneRankIsNamed) {
    write_and_read_back(path);
    rlimit before{};
    getrlimit(RLIMIT_NOFILE, &before);
    const int lowest_free = ::open("/", O_PATH | O_CLOEXEC);
    ::close(lowest_free);
    const rlimit few{is_last_rank() ? static_cast<rlim_t>(lowest_free + 2) : before.rlim_cur,
                     before.rlim_max};
    setrlimit(RLIMIT_NOFILE, &few);
    EXPECT_TRUE(throws(ErrorCode::io, {"too many open files", "ulimit"}, [&] { return open(); }));
    EXPECT_TRUE(throws(ErrorCode::io, {"too many open files", "ulimit"}, [&] { return read(); }));
    setrlimit(RLIMIT_NOFILE, &before);
}

TEST_P(Names, VariableMayBeCalledComplexBesideComplexOnes) {
    const auto wave = define<std::complex<float>>("wave", {3});
    const auto called = define<double>("complex", {5});
    Writer writer = open();
    if (rank() == 0) {
        put(writer, wave, whole(wave.shape));
        put(writer, called, whole(called.shape));
    }
    writer.close();
    EXPECT_TRUE(is_stored(wave) && is_stored(called));
    EXPECT_EQ(read().read(called), values_of<double>(called.shape, whole(called.shape)));
}

TEST_P(Names, ReservedAttributeAndBadNamesGetASentence) {
    const Schema start = schema;
    for (const AttributeValue& value : {AttributeValue("mine"), AttributeValue(3)}) {
        schema.attribute(plain, "CLASS", value);
        if (is_cdf5() || is_hdf5()) {
            write_and_read_back(path);
        } else {
            EXPECT_TRUE(is_refused({R"(attribute "CLASS" of variable "plain", whose name it reserves)"}));
        }
    }
    for (const auto& [name, words] :
         {std::pair(std::string(300, 'v'), "256 bytes"), {"a blank ", "no such name"}}) {
        schema = start;
        schema.variable<int>(name);
        EXPECT_TRUE(is_hdf5() || is_refused({name, words}));
    }
}

TEST_P(Names, EmptyDimensionWorksOrIsNamed) {
    define<int>("empty", {3, 0});
    if (is_cdf5()) {
        EXPECT_TRUE(is_refused({R"(dimension "empty_1")", "length of 0"}));
    } else {
        write_and_read_back(path);
    }
}

TEST_P(Names, StepsOfADimensionThatNoVariableHasAreKept) {
    schema.unlimited_dimension("time");
    for (const std::size_t steps : {2U, 4U}) {
        Writer writer = resume();
        writer.next_step();
        EXPECT_EQ(writer.next_step() + 1, steps);
        writer.close();
        EXPECT_EQ(read().info().steps, steps);
        barrier();
    }
}

TEST_P(Names, SizesBeyondTheLimitsAreRefusedAtOnce) {
    const Schema start = schema;
    schema.variable<float>("series", {schema.unlimited_dimension("time")});
    schema.set_steps("time", std::size_t{1} << 40U);
    EXPECT_TRUE(is_refused({"1099511627776 steps", "the limit is"}));

    schema = start;
    schema.variable<char>("step",
                          {schema.unlimited_dimension("time"), schema.dimension("x", std::size_t{1} << 60U)});
    const auto too_large = [&] {
        return throws(ErrorCode::io, {"the variables take"}, [&] { return open(); });
    };
    EXPECT_TRUE(is_cdf5() ? too_large() : is_refused({R"("step")", "chunks, and the limit is"}));

    std::string deep = "g";
    for (int level = 1; level < 3000; ++level) {
        deep += "/g";
    }
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"the limit is 512"}, [&] { schema.group(deep); }));
}

TEST_P(Names, FillingThatTheDiskHasNoRoomForIsToldOfAndLeftOut) {
    const std::size_t side = 1 << 15U;
    const std::size_t layers = 2 * fs::space(folder).available / (side * side) + 1;
    if (layers > 8000 || !is_cdf5()) {
        GTEST_SKIP() << "needs a format that must be filled, and a file of twice this disk's room";
    }
    const std::size_t agreed = sum_over_ranks(rank() == 0 ? layers : 0);
    const auto huge = define<std::int8_t>(
        "huge", {agreed, side, side}, {.chunks = Shape{1, side, side / 2}, .fill_value = std::int8_t{-1}});
    EXPECT_TRUE(throws(ErrorCode::io, {"to be filled need", "first"},
                       [&] { return open({.file = {.fill = Fill::first}}); }));

    const HookedDisk disk([](const DiskCall& call, const MakeCall& make) {
        return call.bytes.size() >= std::size_t{1} << 20U ? ENOSPC : make();  // should it start all the same
    });
    testing::internal::CaptureStderr();
    Writer writer = open();
    const std::string early = testing::internal::GetCapturedStderr();
    const Box block{{0, rank(), 0}, {1, 1, 10}};
    put(writer, huge, block);
    testing::internal::CaptureStderr();
    EXPECT_NO_THROW(writer.close());
    const std::string late = testing::internal::GetCapturedStderr();
    EXPECT_EQ(early.find("to be filled need") != std::string::npos, rank() == 0) << early;
    EXPECT_EQ(late.find("are not filled") != std::string::npos, rank() == 0) << late;
    EXPECT_EQ(read().read(huge, block), values_of<std::int8_t>(huge.shape, block));
}

}  // namespace
}  // namespace slabio::test
