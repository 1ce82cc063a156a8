// Reading from the disk, and opening a file of many blocks.
#include <fcntl.h>

#include <deque>
#include <fstream>

#include "mpi/fixture.hpp"
#include "support/posix_file.hpp"

namespace slabio::test {
namespace {

class Reading : public FileTest {
protected:
    void drop_from_cache() const {
        on_root([&] {
            const detail::PosixFile file(path, detail::PosixFile::Access::read);
            posix_fadvise(file.descriptor(), 0, 0, POSIX_FADV_DONTNEED);
        });
    }

    /// All rows but the last, a cell at a time. Their records take over a MiB.
    Variable<int> write_many_blocks() {
        auto table = define<int>("table", {201, 200});
        Writer writer = open();
        for (std::size_t row = 0; row < 200; ++row) {
            for (std::size_t column = rank(); column < 200; column += ranks()) {
                put(writer, table, {{row, column}, {1, 1}});
            }
            writer.put_all({});  // Many more small puts would share records.
        }
        writer.close();
        return table;
    }
};

INSTANTIATE_TEST_SUITE_P(Formats, Reading, all_formats(), format_name);

TEST_P(Reading, WhatIsReadAheadIsRightUnderAnyDecomposition) {
    // Its chunks jut out on both sides.
    const auto matrix = define<double>("matrix", {1100, 1300}, {.chunks = {300, 400}});
    for (const Codec codec : {Codec::none, is_cdf5() ? Codec::none : Codec::zstd}) {
        Writer writer = open({.compression = {.codec = codec}});
        plan_and_put(writer, matrix, own_share(Dice(1).partition(matrix.shape, 9)));
        writer.close();
        for (const std::size_t count : {1U, 150U}) {
            const std::vector<Box> boxes = own_share(Dice(count).partition(matrix.shape, count));
            std::deque<std::vector<double>> values;
            Batch batch;
            for (const Box& box : boxes) {
                batch.add(matrix, box, values.emplace_back(box.cells()));
            }
            drop_from_cache();
            read().get_all(batch);
            for (std::size_t i = 0; i < boxes.size(); ++i) {
                EXPECT_TRUE(values[i] == values_of<double>(matrix.shape, boxes[i])) << boxes[i];
            }
        }
        drop_from_cache();
        const Reader reader = read();
        for (std::size_t block = 0; block < 143; ++block) {
            const Box box{{block / 13 * 100, block % 13 * 100}, {100, 100}};
            EXPECT_TRUE(reader.read(matrix, box) == values_of<double>(matrix.shape, box)) << box;
        }
        barrier();
    }
}

TEST_P(Reading, AClassicFileThatIsCutShortUnderItsReaderGivesNoZeros) {
    const auto large = define<double>("large", {300'000});
    Writer writer = open({.file = {.format = Format::cdf5}});
    on_root([&] { put(writer, large, whole(large.shape)); });
    writer.close();
    const Reader reader = read();
    on_root([&] { std::filesystem::resize_file(path, 2'000'000); });
    EXPECT_TRUE(throws(ErrorCode::missing_data, {"cut short"}, [&] { return reader.read(large); }));
}

TEST_P(Reading, OpeningReadsNoneOfManyRecords) {
    const Variable<int> table = write_many_blocks();
    EXPECT_EQ(read().find(table, {.above = 39'999}).matches.size(), 1U);
    barrier();
    on_root([&] {
        std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
        file.seekp(-400'000, std::ios::end) << "damage";
    });
    const Reader reader = read();
    EXPECT_EQ(reader.info().problem, "");
    EXPECT_EQ(reader.missing(table, whole(table.shape)), (std::vector<Box>{{{200, 0}, {1, 200}}}));
    EXPECT_EQ(reader.stats(table).real.max, Number(std::int64_t{40'000}));
    EXPECT_TRUE(
        throws(ErrorCode::bad_file, {"records", "damaged"}, [&] { return reader.block_stats(table); }));
    EXPECT_TRUE(throws(ErrorCode::bad_file, {"damaged"}, [&] { return verify(MPI_COMM_WORLD, path); }));
}

TEST_P(Reading, RecordsThatAreReadLateAreThoseOfTheOpening) {
    const Variable<int> table = write_many_blocks();
    const std::array readers{read(), read()};
    const auto blocks_after = [&](const Box& box, const Reader& reader) {
        Writer writer = resume();
        on_root([&] { put(writer, table, box); });
        writer.close();
        return reader.block_stats(table).size();
    };
    EXPECT_EQ(blocks_after({{200, 0}, {1, 200}}, readers[0]), 40'000U);
    barrier();
    EXPECT_TRUE(throws(ErrorCode::bad_file, {"open it again"}, [&] {
        return blocks_after({{0, 0}, {1, 200}}, readers[1]);
    }));
    barrier();
    const Reader last = read();
    open().close();
    EXPECT_EQ(last.block_stats(table).size(), 40'000U - 200 + 2);
}

}  // namespace
}  // namespace slabio::test
