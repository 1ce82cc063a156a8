#include <filesystem>

#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

namespace fs = std::filesystem;

class Resume : public FileTest {};

INSTANTIATE_TEST_SUITE_P(Formats, Resume, all_formats(), format_name);

TEST_P(Resume, CreatesAnAbsentFileAndFindsNothingToDoInACompleteOne) {
    const auto variable = define<std::complex<double>>("v", {8, 3}, {.fill_value = -1});
    schema.attribute(variable, "names", std::vector<std::string>{"only one"});
    for (const std::size_t expected : {8U, 0U}) {
        Writer writer = resume();
        EXPECT_EQ(sum_over_ranks(plan_and_put(writer, variable, own_share(rows_of(variable.shape)))),
                  expected);
        EXPECT_TRUE(writer.close().complete);
        EXPECT_TRUE(is_stored(variable));
    }
}

// Trap: NetCDF-4 hangs in close.
TEST_P(Resume, ClosesWhenOnlyOneRankWrote) {
    const auto first = define<float>("first", {600, 600});
    const auto second = define<float>("second", {4});
    open().close();
    schema = {};  // The order of definition may differ too.
    define<float>("second", {4});
    define<float>("first", {600, 600});
    Writer writer = resume({.stats = {.actual_range = true}});
    if (is_last_rank()) {
        put(writer, first, whole(first.shape));
        put(writer, second, whole(second.shape));
    }
    writer.close();
    EXPECT_TRUE(is_stored(first));
    EXPECT_TRUE(is_stored(second));
    EXPECT_EQ(stock_attribute(path, "second", "actual_range"), (std::vector{1.0, 4.0}));
}

TEST_P(Resume, ZerosAreDataAndHolesAreNot) {
    const auto variable = define<float>("v", {3, 2});
    const std::vector<Box> rows = rows_of(variable.shape);
    crash_after([&](Writer& writer) {
        writer.put(variable, rows[0], std::array{0.F, 0.F});
        writer.checkpoint();
        put(writer, variable, rows[1]);  // in the file, but not checkpointed
    });
    EXPECT_EQ(read().info().state, FileState::open);
    EXPECT_TRUE(
        throws(ErrorCode::missing_data, {"[1:2, 0:2]"}, [&] { return read().read(variable, rows[1]); }));
    EXPECT_EQ(resume().plan(variable, rows), (std::vector{rows[1], rows[2]}));
}

TEST_P(Resume, CellsBeingOverwrittenAtACrashKeepTheirValues) {
    const auto variable = define<float>("v", {6});
    Writer writer = open({.stats = {.actual_range = true}});
    plan_and_put(writer, variable, own_share({whole(variable.shape)}));
    writer.close();
    crash_after([&](Writer& again) { put(again, variable, {{2}, {2}}, 1); }, Mode::resume);
    EXPECT_EQ(read().read(variable), values_of<float>(variable.shape, whole(variable.shape)));
    EXPECT_TRUE(stock_attribute(path, "v", "actual_range").empty());
    barrier();

    writer = resume();
    plan_and_put(writer, variable, own_share({whole(variable.shape)}));
    EXPECT_TRUE(writer.close().complete);
    EXPECT_TRUE(is_stored(variable));
}

TEST_P(Resume, AnotherRanksCellsHaveTheOldValuesOrTheNewWhileTheyAreOverwritten) {
    const auto variable = define<float>("v", {6});
    Writer writer = open();
    if (rank() == 0) {
        put(writer, variable, whole(variable.shape));
    }
    writer.checkpoint();
    if (is_last_rank()) {
        put(writer, variable, {{0}, {2}}, 1);
        std::vector<float> overwritten(2);
        writer.get(variable, Box{{0}, {2}}, overwritten);  // This waits for the write.
    }
    barrier();
    const std::vector<float> found = read().read(variable, {{0}, {2}});
    EXPECT_TRUE(found == values_of<float>({6}, {{0}, {2}}) || found == values_of<float>({6}, {{0}, {2}}, 1));
}

TEST_P(Resume, AnotherSchemaIsRefusedAndTheFileStaysAsItWas) {
    const auto variable = define<float>("v", {4, 2});
    schema.attribute(variable, "cutoff", 3);
    Writer writer = open();
    plan_and_put(writer, variable, own_share(rows_of(variable.shape)));
    writer.close();
    const auto refused = [&](std::initializer_list<std::string_view> parts) {
        return throws(ErrorCode::schema_mismatch, parts, [&] { return resume(); });
    };
    schema.attribute(variable, "cutoff", 4);
    EXPECT_TRUE(refused({"\"cutoff\"", "3 in the file"}));
    schema = {};
    schema.attribute(define<float>("v", {5, 2}), "cutoff", 3);
    EXPECT_TRUE(refused({"\"v_0\" is 4 in the file, but 5"}));
    schema = {};
    schema.attribute(define<double>("v", {4, 2}), "cutoff", 3);
    EXPECT_TRUE(refused({"float32", "float64"}));
    EXPECT_TRUE(is_stored(variable));
    EXPECT_EQ(files_in_folder(), std::vector{path});
}

TEST_P(Resume, FileWhoseJournalIsGoneOrForeignIsNeverBelieved) {
    const auto variable = define<float>("v", {2, 2});
    const auto write_all = [&](Writer& writer) { plan_and_put(writer, variable, rows_of(variable.shape)); };
    crash_after(write_all);
    on_root([&] { fs::rename(journal(), folder + "/older"); });
    EXPECT_TRUE(throws(ErrorCode::bad_file, {"journal", "gone"}, [&] { return resume(); }));
    crash_after([](Writer&) {});
    on_root([&] { fs::rename(folder + "/older", journal()); });
    EXPECT_EQ(read().written_fraction(variable), 0);
    EXPECT_TRUE(throws(ErrorCode::bad_file, {"another file's"}, [&] { return resume(); }));
}

}  // namespace
}  // namespace slabio::test
