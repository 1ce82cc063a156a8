// Reductions of views, against plain loops over the ranks.
#include "combine/combiner.hpp"
#include "mpi/fixture.hpp"
#include "mpi/operations.hpp"
#include "support/gpu.hpp"

namespace slabio::test {
namespace {

constexpr auto refused = ErrorCode::invalid_argument;

/// Integers use all their bits, and wrap around. Other numbers are small, so that no result is rounded.
template <class T>
T operand_at(std::size_t index, std::size_t of_rank) {
    const std::uint64_t bits = (index * 31 + of_rank + 1) * 0x9E3779B97F4A7C15U;
    if constexpr (std::integral<T>) {
        return (bits >> 40U) % 5 == 0 ? T{0} : static_cast<T>(bits >> (64 - 8 * sizeof(T)));
    } else if constexpr (std::floating_point<T>) {
        return static_cast<T>(bits >> 60U) - 7;
    } else {
        using Part = typename T::value_type;
        return {operand_at<Part>(index, of_rank), operand_at<Part>(index + 1, of_rank)};
    }
}

/// The compiler's sums and products of signed integers must not overflow, but MPI's do.
template <class T, class Op>
T wrapping(const Op& op, const T& left, const T& right) {
    if constexpr (std::integral<T> && detail::OneOf<Op, std::plus<>, std::multiplies<>>) {
        return static_cast<T>(op(static_cast<std::uint64_t>(left), static_cast<std::uint64_t>(right)));
    } else {
        return static_cast<T>(op(left, right));
    }
}

template <class T, class Op>
void compare_builtin(const Op& op) {
    if constexpr (BuiltinOn<Op, T>) {
        const std::size_t count = 301;  // enough for vector instructions, and a rest
        std::vector<T> values(count);
        std::vector<T> wanted(count);
        for (std::size_t i = 0; i < count; ++i) {
            values[i] = operand_at<T>(i, rank());
            wanted[i] = operand_at<T>(i, 0);
            for (std::size_t other = 1; other < ranks(); ++other) {
                wanted[i] = wrapping(op, wanted[i], operand_at<T>(i, other));
            }
        }
        allreduce(MPI_COMM_WORLD, values, op);
        EXPECT_TRUE(values == wanted)
            << to_string(type_of<T>) << ", operation " << static_cast<int>(*detail::builtin_for<T, Op>());
    }
}

template <class... T>
void compare_builtins() {
    const auto with = [](const auto& op) { (compare_builtin<T>(op), ...); };
    std::apply([&](auto... op) { (with(op), ...); },
               std::tuple<std::plus<>, std::multiplies<>, Min, Max, std::logical_and<>, std::logical_or<>,
                          std::bit_and<>, std::bit_or<>, std::bit_xor<>>());
}

TEST(Reductions, EveryBuiltinOperationOnEveryType) {
    compare_builtins<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t, std::uint32_t,
                     std::int64_t, std::uint64_t, char, float, double, std::complex<float>,
                     std::complex<double>>();
}

/// Values in one of several layouts, between others that must stay as they are.
template <class T>
class Scattered {
public:
    Scattered(const std::vector<T>& values, std::size_t way) : room_(3 * values.size() + 1), way_(way % 5) {
        for (std::size_t i = 0; i < values.size(); ++i) {
            room_[place_of(i)] = values[i];
        }
    }

    View<T> view() {
        T* first = &room_[place_of(0)];
        const std::size_t head = size() / 3;
        switch (way_) {
            case 1:
                return strided(first, {size()}, {3});
            case 2:
                return strided(first, {size()}, {-2});
            case 3:
                return segments<T>(
                    {std::span(first, head), std::span(&room_[place_of(head)], size() - head)});
            case 4:
                return strided(first, {size() / 2, 2}, {5, 1});
            default:
                return {first, size()};
        }
    }

    friend bool operator==(const Scattered&, const Scattered&) = default;

private:
    [[nodiscard]] std::size_t size() const { return room_.size() / 3; }
    [[nodiscard]] std::size_t place_of(std::size_t i) const {
        return std::array{i, 3 * i, 2 * (size() - i), i < size() / 3 ? i + size() : i - size() / 3,
                          i / 2 * 5 + i % 2}
            .at(way_);
    }

    std::vector<T> room_;
    std::size_t way_;
};

/// In every layout of input and output, a different one on each rank, to all ranks and to each root.
template <class T, class Op>
void compare_layouts(std::size_t count, const std::function<T(std::size_t, std::size_t)>& operand,
                     const Op& op, const std::function<T(T, T)>& plain) {
    const std::vector<T> own = operands_of(rank(), count, operand);
    const std::vector<T> wanted = combined(all_ranks(), count, operand, plain);
    const std::vector<T> blank(count);
    for (std::size_t way = 0; way < 5; ++way) {
        SCOPED_TRACE(testing::Message() << count << " elements, way " << way);
        const std::size_t from = way + rank();
        const std::size_t to = 2 * way + 3 * rank();
        const auto root = static_cast<int>(way % ranks());
        const bool is_root = way % ranks() == rank();

        Scattered<T> input(own, from);
        Scattered<T> output(blank, to);
        allreduce(MPI_COMM_WORLD, input.view(), output.view(), op);
        EXPECT_TRUE(output == Scattered<T>(wanted, to));
        output = Scattered<T>(blank, to);
        reduce(MPI_COMM_WORLD, input.view(), output.view(), op, root);
        EXPECT_TRUE(output == Scattered<T>(is_root ? wanted : blank, to));
        EXPECT_TRUE(input == Scattered<T>(own, from));

        reduce(MPI_COMM_WORLD, input.view(), op, root);
        EXPECT_TRUE(input == Scattered<T>(is_root ? wanted : own, from));
        input = Scattered<T>(own, from);
        allreduce(MPI_COMM_WORLD, input.view(), op);
        EXPECT_TRUE(input == Scattered<T>(wanted, from));
    }
}

/// Even numbers of elements: none, a few, and more than two stretches.
template <class T>
std::array<std::size_t, 3> counts_of() {
    return {0, 14, (detail::combining_bytes / sizeof(T) + 5) * 2};
}

TEST(Reductions, SumsInAnyLayouts) {
    for (const std::size_t count : counts_of<double>()) {
        compare_layouts<double>(count, operand_at<double>, std::plus<>(), std::plus<>());
    }
}

TEST(Reductions, StructsKeepTheOrderOfTheRanks) {
    for (const std::size_t count : counts_of<Affine>()) {
        compare_layouts<Affine>(count, affine_at, then, then);
    }
}

TEST(Reductions, AnOperationMayTakeWholeOperands) {
    const auto whole_operands = [](Operand<const Affine> left, Operand<Affine> right) {
        for (std::size_t i = 0; i < right.size(); ++i) {
            right[i] = then(left[i], right[i]);
        }
    };
    compare_layouts<Affine>(1000, affine_at, whole_operands, then);
}

TEST(Reductions, EachOperandComesInItsOwnLayout) {
    std::vector<int> left{1, 0, 0, 2, 0, 0, 3};
    std::vector<int> right{30, 0, 20, 0, 10};
    std::vector<std::ptrdiff_t> strides;
    reduce_local(strided(left.data(), {3}, {3}), strided(&right[4], {3}, {-2}),
                 [&](Operand<const int> a, Operand<int> b) {
                     strides = {a.stride, b.stride};
                     for (std::size_t i = 0; i < b.size(); ++i) {
                         b[i] = a[i] - b[i];
                     }
                 });
    EXPECT_EQ(strides, (std::vector<std::ptrdiff_t>{3, -2}));
    EXPECT_EQ(right, (std::vector{-27, 0, -18, 0, -9}));
    reduce_local(std::vector{1, 2, 3}, strided(right.data(), {3}, {2}), Max());
    EXPECT_EQ(right, (std::vector{1, 0, 2, 0, 3}));
}

TEST(Reductions, RoundedSumsAreTheSameOnAllRanksAndAtAnyRoot) {
    std::vector<float> own(999);
    for (std::size_t i = 0; i < own.size(); ++i) {
        own[i] = 1.0F / static_cast<float>(1 + (i + 1) * (rank() + 3) % 97);
    }
    const auto add = [](float left, float right) { return left + right; };
    std::vector<float> everywhere = own;
    allreduce(MPI_COMM_WORLD, everywhere, add);
    for (int root = 0; root < static_cast<int>(ranks()); ++root) {
        std::vector<float> there = own;
        reduce(MPI_COMM_WORLD, there, add, root);
        MPI_Bcast(there.data(), static_cast<int>(there.size()), MPI_FLOAT, root, MPI_COMM_WORLD);
        EXPECT_EQ(there, everywhere);
    }
}

TEST(Reductions, MembersAndDatatypesAreViewsToo) {
    std::vector<Affine> maps(5, Affine{2, static_cast<std::uint32_t>(rank()), 7});
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Type_vector(5, 1, 2, MPI_UINT32_T, &every_other);
    std::vector<std::uint32_t> sums(9);
    allreduce(MPI_COMM_WORLD, member(maps, &Affine::shift), datatype_view(sums.data(), 1, every_other),
              std::plus<>());
    MPI_Type_free(&every_other);
    const auto sum = static_cast<std::uint32_t>(sum_over_ranks(rank()));
    EXPECT_EQ(sums, (std::vector<std::uint32_t>{sum, 0, sum, 0, sum, 0, sum, 0, sum}));
}

// Trap: MPI allocates a derived datatype's whole extent.
TEST(Reductions, MemoryGrowsWithNeitherExtentNorPayload) {
    const auto peak_mib = [] {
        rusage usage{};
        getrusage(RUSAGE_SELF, &usage);
        return usage.ru_maxrss / 1024;
    };
    std::vector<double> cells(std::size_t{16} << 20U, 1.0);
    const auto before = peak_mib();
    allreduce(MPI_COMM_WORLD, strided(cells.data(), {cells.size() / 4096}, {4096}), std::plus<>());
    allreduce(MPI_COMM_WORLD, strided(&cells[1], {cells.size() / 8}, {8}),
              [](double a, double b) { return a + b; });
    EXPECT_LT(peak_mib() - before, 8);  // The payload has 16 MiB.
    EXPECT_EQ(cells[4096] + cells[9] + cells[2], static_cast<double>(2 * ranks() + 1));
}

TEST(Reductions, MessagesOfTheProgramAreLeftAlone) {
    int mail = 0;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&mail, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    std::vector<int> values{1};
    allreduce(MPI_COMM_WORLD, values, [](int a, int b) { return a + b; });
    const int letter = 42;
    MPI_Send(&letter, 1, MPI_INT, static_cast<int>(rank()), 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_EQ(mail, letter);
    EXPECT_EQ(values[0], static_cast<int>(ranks()));
}

TEST(Reductions, CommunicatorsCanComeAndGo) {
    for (int round = 0; round < 3; ++round) {
        const Subgroup halves(rank() % 2);
        std::vector<Affine> values = operands_of<Affine>(rank(), 3, affine_at);
        allreduce(halves.comm, values, then);
        EXPECT_EQ(values, combined<Affine>(halves.members, 3, affine_at, then));
    }
}

TEST(Reductions, TheInputMayBeOnADevice) {
    Gpu gpu;
    if (const std::string absence = gpu.absence(); !absence.empty()) {
        GTEST_SKIP() << "no GPU: " << absence;
    }
    const std::size_t count = counts_of<double>()[2];
    const std::vector<double> own = operands_of<double>(rank(), count, operand_at<double>);
    const View<double> there = on_device(gpu.upload(own), count);
    const View<double> input = is_last_rank() ? there : View<double>(own);
    std::vector<double> sums(count);
    allreduce(MPI_COMM_WORLD, input, sums, std::plus<>());
    EXPECT_TRUE(sums == combined<double>(all_ranks(), count, operand_at<double>, std::plus<>()));
    allreduce(MPI_COMM_WORLD, input, sums, [](double left, double /*right*/) { return left; });
    EXPECT_TRUE(sums == operands_of<double>(0, count, operand_at<double>));
    EXPECT_TRUE(throws(ErrorCode::unsupported, {"the output", "device memory"},
                       [&] { allreduce(MPI_COMM_WORLD, there, Max()); }));
    if (!gpu.is_real()) {
        gpu.log.fails = true;
        EXPECT_TRUE(
            throws(ErrorCode::device, {"GPU"}, [&] { allreduce(MPI_COMM_WORLD, input, sums, Max()); }));
    }
}

TEST(Reductions, ABadArgumentOnOneRankThrowsOnAllAndChangesNothing) {
    const std::string last = "rank " + std::to_string(ranks() - 1);
    std::vector<int> values{1, 2, 3, 4};
    const std::span<int> all(values);
    const auto on_last = [&](const AnyView& input, const AnyView& output) {
        const View<int> good(values);
        allreduce(MPI_COMM_WORLD, is_last_rank() ? input : good, is_last_rank() ? output : good,
                  Builtin::sum);
    };
    EXPECT_TRUE(throws(refused, {"allreduce", last, "the output has 3 of int32, but needs 4"},
                       [&] { on_last(View<int>(all), View<int>(all.first(3))); }));
    EXPECT_TRUE(
        throws(refused, {last, "const"}, [&] { on_last(View<int>(all), View<int>(std::as_const(values))); }));
    EXPECT_TRUE(throws(refused, {last, "overlaps"},
                       [&] { on_last(View<int>(all.first(3)), View<int>(all.last(3))); }));
    EXPECT_TRUE(throws(refused, {"the root is 99"}, [&] { reduce(MPI_COMM_WORLD, values, Min(), 99); }));
    EXPECT_TRUE(throws(refused, {"communicator"}, [&] { allreduce(MPI_COMM_NULL, values, Min()); }));
    EXPECT_TRUE(throws(refused, {"same element"}, [&] { reduce_local(values, values, Min()); }));
    std::vector<float> reals(4);
    EXPECT_TRUE(throws(refused, {"float32 has no operation bit_or"}, [&] {
        allreduce(MPI_COMM_WORLD, View<float>(reals), View<float>(reals), Builtin::bit_or);
    }));
    EXPECT_EQ(values, (std::vector{1, 2, 3, 4}));
}

TEST(Reductions, RanksThatDisagreeAllThrow) {
    if (ranks() == 1) {
        GTEST_SKIP() << "needs two ranks";
    }
    std::vector<int> values{1, 2, 3, 4};
    const View<int> view(values);
    const auto usage = ErrorCode::usage;
    EXPECT_TRUE(throws(usage, {"3 elements of int32", "while rank 0 reduces 4"}, [&] {
        allreduce(MPI_COMM_WORLD, std::span(values).first(is_last_rank() ? 3 : 4), Max());
    }));
    EXPECT_TRUE(throws(usage, {"with min", "with max"}, [&] {
        allreduce(MPI_COMM_WORLD, view, view, is_last_rank() ? Builtin::min : Builtin::max);
    }));
    EXPECT_TRUE(throws(usage, {"to rank 1", "to rank 0"},
                       [&] { reduce(MPI_COMM_WORLD, values, Max(), is_last_rank() ? 1 : 0); }));
    EXPECT_TRUE(throws(usage, {"to all ranks", "to rank 0"}, [&] {
        is_last_rank() ? allreduce(MPI_COMM_WORLD, values, Max()) : reduce(MPI_COMM_WORLD, values, Max());
    }));
    EXPECT_EQ(values, (std::vector{1, 2, 3, 4}));

    const auto fails_on_root = [](int left, int right) {
        return rank() == 0 ? throw std::range_error("too large") : left + right;
    };
    std::vector<int> many(counts_of<int>()[2]);
    EXPECT_TRUE(throws(refused, {"rank 0", "the operation failed: too large"},
                       [&] { allreduce(MPI_COMM_WORLD, many, fails_on_root); }));
    allreduce(MPI_COMM_WORLD, values, std::plus<>());
    EXPECT_EQ(values[0], static_cast<int>(ranks()));
}

}  // namespace
}  // namespace slabio::test
