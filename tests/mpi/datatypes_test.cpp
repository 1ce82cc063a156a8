// A view of an MPI datatype has the elements that MPI_Pack finds.
#include <deque>
#include <numeric>

#include "mpi/fixture.hpp"
#include "pieces/memory.hpp"

namespace slabio::test {
namespace {

/// Builds datatypes of `int` at random, and frees them.
class Datatypes : public testing::Test {
protected:
    ~Datatypes() override {
        for (MPI_Datatype& datatype : made) {
            MPI_Type_free(&datatype);
        }
    }

    MPI_Datatype wrap(MPI_Datatype inner, MPI_Datatype other) {
        const auto number = [&](std::size_t least, std::size_t most) {
            return static_cast<int>(dice.between(least, most));
        };
        const auto bytes = [&] { return MPI_Aint{4} * (number(0, 60) - 20); };
        const std::array lengths{number(1, 3), number(0, 3), number(1, 2)};
        const std::array places{number(0, 9), number(0, 9) - 4, number(0, 9)};
        const std::array offsets{bytes(), bytes(), bytes()};
        const std::array sizes{number(3, 5), number(3, 7)};
        const int order = number(0, 1) == 0 ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
        MPI_Datatype* result = &made.emplace_back();
        const std::vector<std::function<void()>> makers{
            [&] { MPI_Type_dup(inner, result); },
            [&] { MPI_Type_contiguous(lengths[0], inner, result); },
            [&] { MPI_Type_vector(lengths[0], lengths[2], number(2, 5), inner, result); },
            [&] { MPI_Type_create_hvector(lengths[0], lengths[2], bytes(), inner, result); },
            [&] { MPI_Type_indexed(3, lengths.data(), places.data(), inner, result); },
            [&] { MPI_Type_create_hindexed(3, lengths.data(), offsets.data(), inner, result); },
            [&] { MPI_Type_create_indexed_block(3, lengths[0], places.data(), inner, result); },
            [&] { MPI_Type_create_hindexed_block(3, lengths[0], offsets.data(), inner, result); },
            [&] {
                MPI_Type_create_struct(3, lengths.data(), offsets.data(),
                                       std::array{inner, other, other}.data(), result);
            },
            [&] { MPI_Type_create_resized(inner, 0, MPI_Aint{4} * number(1, 9), result); },
            [&] {
                MPI_Type_create_subarray(2, sizes.data(), std::array{2, number(1, 2)}.data(),
                                         std::array{number(0, 1), 1}.data(), order, inner, result);
            },
            [&] {
                const std::array<int, 2> how{MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC};
                const std::array<int, 2> blocks{MPI_DISTRIBUTE_DFLT_DARG, number(1, 2)};
                MPI_Type_create_darray(4, number(0, 3), 2, sizes.data(), how.data(), blocks.data(),
                                       std::array{2, 2}.data(), order, inner, result);
            }};
        makers[dice.between(0, makers.size() - 1)]();
        return *result;
    }

    Dice dice{1};
    std::deque<MPI_Datatype> made;
};

TEST_F(Datatypes, NestedAtRandomTheyMatchMpiPack) {
    std::vector<int> memory(std::size_t{1} << 21U);
    std::iota(memory.begin(), memory.end(), 0);
    const int* middle = &memory[memory.size() / 2];
    for (std::size_t trial = 0; trial < 1500; ++trial) {
        MPI_Datatype datatype = MPI_INT;
        for (std::size_t depth = dice.between(1, 3); depth > 0; --depth) {
            datatype = wrap(datatype, wrap(MPI_INT32_T, MPI_INT));
        }
        const int count = static_cast<int>(dice.between(1, 3));
        const View<int> view = datatype_view(middle, count, datatype);
        int size = 0;
        MPI_Type_size(datatype, &size);
        ASSERT_EQ(view.memory().bytes, size * count) << trial;
        if (size == 0) {
            continue;
        }
        std::vector<int> expected(view.size());
        std::vector<int> found(view.size());
        int position = 0;
        MPI_Type_commit(&made.back());
        MPI_Pack(middle, count, made.back(), expected.data(), size * count, &position, MPI_COMM_SELF);
        detail::gather(view.memory(), reinterpret_cast<std::byte*>(found.data()));
        ASSERT_EQ(found, expected) << trial;
    }
}

TEST_F(Datatypes, AbsoluteAddressesWorkFromMpiBottom) {
    const std::array<double, 2> values{1, 2};
    std::array<MPI_Aint, 2> addresses{};
    MPI_Get_address(&values[1], addresses.data());
    MPI_Get_address(values.data(), &addresses[1]);
    MPI_Type_create_hindexed_block(2, 1, addresses.data(), MPI_DOUBLE, &made.emplace_back());
    std::array<double, 2> found{};
    detail::gather(datatype_view(static_cast<const double*>(MPI_BOTTOM), 1, made.back()).memory(),
                   reinterpret_cast<std::byte*>(found.data()));
    EXPECT_EQ(found, (std::array<double, 2>{2, 1}));
}

TEST_F(Datatypes, OtherElementsThanTheViewsAreRefused) {
    const std::array<std::complex<float>, 2> pairs{};
    const std::array<int, 4> numbers{};
    const auto refused = [](const AnyView& view, std::string_view why) {
        return throws(ErrorCode::invalid_argument, {why}, [&] { return view.memory(); });
    };
    EXPECT_TRUE(refused(datatype_view(numbers.data(), 1, MPI_FLOAT), "MPI_FLOAT, which is not int32"));
    EXPECT_TRUE(refused(datatype_view(numbers.data(), 1, MPI_UNSIGNED), "MPI_UNSIGNED"));
    EXPECT_TRUE(refused(datatype_view(numbers.data(), 1, MPI_LONG), "MPI_LONG"));
    EXPECT_TRUE(refused(datatype_view(numbers.data(), 1, MPI_DATATYPE_NULL), "MPI_DATATYPE_NULL"));
    EXPECT_TRUE(refused(datatype_view(static_cast<int*>(nullptr), 1, MPI_INT), "null"));
    EXPECT_TRUE(refused(datatype_view(pairs.data(), 1, MPI_DOUBLE), "MPI_DOUBLE"));
    EXPECT_TRUE(refused(datatype_view(pairs.data(), 3, MPI_FLOAT), "no whole number"));
    EXPECT_EQ(datatype_view(pairs.data(), 4, MPI_FLOAT).size(), 2);
    EXPECT_EQ(datatype_view(pairs.data(), 2, MPI_C_FLOAT_COMPLEX).size(), 2);
}

}  // namespace
}  // namespace slabio::test
