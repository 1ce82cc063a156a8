// Neighbourhoods and their windows.
#include <set>
#include <thread>

#include "mpi/fixture.hpp"
#include "mpi/operations.hpp"
#include "support/gpu.hpp"

namespace slabio::test {
namespace {

static_assert(!std::is_constructible_v<Neighbour, int> && !std::is_convertible_v<Neighbour, int>);

int rank_at(int offset) {
    const auto size = static_cast<int>(ranks());
    return (static_cast<int>(rank()) + offset + size) % size;
}

/// Each rank names only the next.
Neighbourhood ring() {
    return {MPI_COMM_WORLD, {rank_at(1)}};
}

/// The same, but the ends do not meet.
Neighbourhood chain() {
    return {MPI_COMM_WORLD, {is_last_rank() ? MPI_PROC_NULL : rank_at(1)}};
}

std::set<int> ranks_in(const Neighbourhood& neighbourhood) {
    std::set<int> found;
    for (const Neighbour& neighbour : neighbourhood) {
        EXPECT_EQ(neighbour.index(), found.size());
        EXPECT_TRUE(found.empty() || *found.rbegin() < neighbour.rank());
        found.insert(neighbour.rank());
    }
    return found;
}

/// Frees a communicator.
struct Topology {
    Topology() = default;
    ~Topology() { MPI_Comm_free(&comm); }
    Topology(const Topology&) = delete;
    Topology& operator=(const Topology&) = delete;

    MPI_Comm comm = MPI_COMM_NULL;
};

TEST(Windows, OneSidedListsAndGraphsAreCompleted) {
    const std::set<int> both{rank_at(-1), rank_at(1)};
    EXPECT_EQ(ranks_in(ring()), both);
    EXPECT_EQ(Neighbourhood(MPI_COMM_WORLD, {0, 0}).size(), rank() == 0 ? ranks() : 1);
    EXPECT_EQ(Neighbourhood(MPI_COMM_WORLD, {}).size(), 0);

    std::vector<int> ends;
    std::vector<int> edges;
    for (int each = 1; each <= static_cast<int>(ranks()); ++each) {
        ends.push_back(each);
        edges.push_back(each % static_cast<int>(ranks()));
    }
    Topology graph;
    MPI_Graph_create(MPI_COMM_WORLD, static_cast<int>(ranks()), ends.data(), edges.data(), 0, &graph.comm);
    EXPECT_EQ(ranks_in(Neighbourhood(graph.comm)), both);

    const int source = rank_at(-1);
    const int target = rank_at(1);
    const int weight = 1;
    Topology spread;
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &source, &weight, 1, &target, &weight, MPI_INFO_NULL, 0,
                                   &spread.comm);
    EXPECT_EQ(ranks_in(Neighbourhood(spread.comm)), both);
}

TEST(Windows, CartesianNeighboursLieInDirections) {
    const int columns = ranks() % 2 == 0 ? 2 : 1;
    const std::array lengths{static_cast<int>(ranks()) / columns, columns};
    const std::array periodic{1, 0};
    Topology grid;
    MPI_Cart_create(MPI_COMM_WORLD, 2, lengths.data(), periodic.data(), 0, &grid.comm);
    const Neighbourhood sides(grid.comm);
    const Neighbourhood around = Neighbourhood::with_diagonals(grid.comm);
    const int across = rank() % 2 == 0 ? 1 : -1;
    EXPECT_EQ(sides.towards({-1, 0})->rank(), rank_at(-columns));
    EXPECT_EQ(sides.towards({0, -across}), std::nullopt);
    if (columns == 2) {
        EXPECT_EQ(sides.towards({0, across})->rank(), rank_at(across));
        EXPECT_EQ(around.towards({1, across})->rank(), rank_at(2 + across));
    }
    if (ranks() == 4) {
        EXPECT_EQ(sides.size(), 2);
        EXPECT_EQ(around.size(), 3);
        EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"outside the neighbourhood"}, [&] {
            return sides.towards({1, across});
        }));
    }
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, {"1 offsets for 2"}, [&] { return sides.towards({1}); }));
}

/// Each rank's window has its own shape, and three layers: for puts from the left, for sums, and for gets.
class Layers {
public:
    static Shape shape_of(int of_rank) { return {3, 5 + of_rank, 9 - of_rank}; }

    explicit Layers(Window<double>& window) : window_(window) {
        for (std::size_t each = 0; each < ranks(); ++each) {
            const Shape shape = shape_of(static_cast<int>(each));
            models_.push_back(values_of<double>(shape, whole(shape), each));
        }
        std::ranges::copy(models_[rank()], window.data());
    }

    void epoch(const Neighbourhood& neighbours, Dice& dice) {
        std::vector<double> got;
        std::vector<double> wanted;
        for (std::size_t each = 0; each < ranks(); ++each) {
            const bool acts = each == rank();
            const std::size_t right = (each + 1) % ranks();
            const std::size_t left = (each + ranks() - 1) % ranks();
            const auto [box, values] = draw(dice, right, 0);
            paste(models_[right], shape_of(static_cast<int>(right)), box, values);
            if (acts) {
                const std::vector<double> backwards(values.rbegin(), values.rend());
                window_.put(neighbours.of_rank(rank_at(1)), box,
                            strided(&backwards.back(), {values.size()}, {-1}));
            }
            for (const std::size_t target : {left, right, right}) {
                add(dice, target, acts ? neighbours.find(static_cast<int>(target)) : std::nullopt);
            }
            const Box read = draw(dice, left, 2).first;
            if (acts) {
                wanted = values_of<double>(shape_of(rank_at(-1)), read, left);
                got.resize(wanted.size());
                window_.get(neighbours.of_rank(rank_at(-1)), read, got);
            }
        }
        window_.fence();
        EXPECT_EQ(got, wanted);
        EXPECT_TRUE(std::ranges::equal(window_.cells(), models_[rank()]));
    }

private:
    static std::pair<Box, std::vector<double>> draw(Dice& dice, std::size_t target, std::size_t layer) {
        const Shape shape = shape_of(static_cast<int>(target));
        Box box = dice.box_in(shape);
        box.start[0] = layer;
        box.count[0] = 1;
        return {box, values_of<double>(shape, box, dice.between(0, 99))};
    }

    void add(Dice& dice, std::size_t target, const std::optional<Neighbour>& neighbour) {
        const auto [box, values] = draw(dice, target, 1);
        std::size_t next = 0;
        for (const std::size_t cell : flat_cells(shape_of(static_cast<int>(target)), box)) {
            models_[target][cell] += values[next++];
        }
        if (neighbour) {
            window_.accumulate(*neighbour, box, values);
        }
    }

    Window<double>& window_;
    std::vector<std::vector<double>> models_;  ///< of all ranks' cells
};

TEST(Windows, PutsSumsAndGetsOfBoxesMatchPlainLoops) {
    const Neighbourhood neighbours = ring();
    const Shape shape = Layers::shape_of(rank_at(0));
    std::vector<double> memory(shape.cells());
    for (const bool has_own_memory : {true, false}) {
        Window<double> window =
            has_own_memory ? Window<double>(neighbours, shape) : Window<double>(neighbours, memory, shape);
        EXPECT_EQ(std::ranges::count(window.cells(), 0.0), shape.cells());
        EXPECT_EQ(window.data() == memory.data(), !has_own_memory);
        EXPECT_EQ(window.shape(neighbours.of_rank(rank_at(1))), Layers::shape_of(rank_at(1)));
        Layers layers(window);
        Dice dice(5);
        for (std::size_t epoch = 0; epoch < cases(150); ++epoch) {  // more boxes than datatypes are kept for
            layers.epoch(neighbours, dice);
        }
    }
}

template <class T, class Op>
void accumulate_and_compare(const Neighbourhood& neighbours, Op op, T there, T from_left, T wanted) {
    Window<T> window(neighbours, Shape(200));
    std::ranges::fill(window.cells(), there);
    window.accumulate(neighbours.of_rank(rank_at(1)), 1, std::vector<T>(199, from_left), op);
    window.fence();
    EXPECT_EQ(window.cells()[0], there);
    EXPECT_EQ(std::ranges::count(window.cells(), wanted), 199) << to_string(type_of<T>);
}

TEST(Windows, OtherOperationsAndTypes) {
    const Neighbourhood neighbours = ring();
    accumulate_and_compare<std::uint8_t>(neighbours, std::plus<>(), 200, 100, 44);
    accumulate_and_compare<std::int16_t>(neighbours, std::plus<>(), 30000, 10000, -25536);
    accumulate_and_compare<std::uint16_t>(neighbours, Min(), 40000, 7, 7);
    accumulate_and_compare<std::uint64_t>(neighbours, Max(), 7, UINT64_MAX - 1, UINT64_MAX - 1);
    accumulate_and_compare<int>(neighbours, std::bit_xor<>(), 6, 3, 5);
    accumulate_and_compare<std::complex<float>>(neighbours, std::multiplies<>(), {1, 2}, {0, 1}, {-2, 1});

    Window<std::uint8_t> counts(neighbours, {3, 50});
    for (int times = 0; times < 3; ++times) {
        counts.accumulate(neighbours.of_rank(rank_at(1)), {{1, 2}, {2, 40}},
                          std::vector<std::uint8_t>(80, 100));
    }
    counts.fence();
    for (std::size_t cell = 0; cell < 150; ++cell) {
        EXPECT_EQ(counts.cells()[cell], cell >= 50 && cell % 50 >= 2 && cell % 50 < 42 ? 44 : 0) << cell;
    }

    Window<Affine> maps(neighbours, {2, 3});
    maps.put(neighbours.of_rank(rank_at(1)), {{0, 1}, {2, 1}}, operands_of<Affine>(rank(), 2, affine_at));
    maps.fence();
    const auto left = static_cast<std::size_t>(rank_at(-1));
    EXPECT_TRUE(std::ranges::equal(
        maps.cells(), std::vector<Affine>{{}, affine_at(0, left), {}, {}, affine_at(1, left), {}}));
}

TEST(Windows, ValuesAreTakenAtTheCallFromHostOrDevice) {
    Gpu gpu;
    if (const std::string absence = gpu.absence(); !absence.empty()) {
        GTEST_SKIP() << "no GPU: " << absence;
    }
    const Neighbourhood neighbours = ring();
    const Neighbour right = neighbours.of_rank(rank_at(1));
    const std::size_t count = 300'000;
    Window<int> window(neighbours, Shape(2 * count));
    std::ranges::fill(window.cells(), rank_at(0));
    window.put(right, 0, window.cells().first(count));
    window.put(right, count, on_device(gpu.upload(std::vector<int>(count, rank_at(0))), count));
    std::ranges::fill(window.cells(), -1);
    window.fence();
    EXPECT_EQ(std::ranges::count(window.cells(), rank_at(-1)), 2 * count);
}

template <class Values>
concept CanBeDeferred = requires(Window<int> window, Neighbour neighbour) {
    window.put_deferred(neighbour, 0, std::declval<Values>());
};
static_assert(CanBeDeferred<const std::vector<int>&> && CanBeDeferred<View<int>> &&
              !CanBeDeferred<std::vector<int>>);

TEST(Windows, DeferredValuesAndGetsMayLieAnywhere) {
    const Neighbourhood neighbours = ring();
    const Neighbour right = neighbours.of_rank(rank_at(1));
    const int own = rank_at(0);
    const int left = rank_at(-1);
    const int next = rank_at(1);
    Window<int> window(neighbours, Shape(10));
    std::ranges::fill(window.cells(), own);
    const std::vector values{10, 20, 30};
    std::vector<int> got(3, -1);
    window.put_deferred(right, 0, values);
    window.put_deferred(right, 3, window.cells().subspan(2, 2));  // Others put to these meanwhile.
    window.accumulate_deferred(right, 5, strided(values.data(), {2}, {2}));
    window.accumulate_deferred(right, 5, std::span(values).last(2));
    window.get(right, 7, strided(got.data(), {2}, {2}));
    window.get(right, 9, window.cells().last(1));  // Others get this meanwhile.
    window.fence();
    EXPECT_EQ(got, (std::vector{next, -1, next}));
    EXPECT_TRUE(std::ranges::equal(window.cells(),
                                   std::vector{10, 20, 30, left, left, own + 30, own + 60, own, own, next}));
}

// The last rank sleeps until rank 0 has ended its fences, which a fence of all ranks would never do.
TEST(Windows, ASleepingRankHoldsUpOnlyItsNeighbours) {
    if (ranks() < 3) {
        GTEST_SKIP() << "needs three ranks";
    }
    const std::size_t free_fences = ranks() - 2;  // The wait moves one rank along the chain with each.
    const Neighbourhood neighbours = chain();
    Window<int> window(neighbours, Shape(1));
    MPI_Request alarm = MPI_REQUEST_NULL;
    int rang = 0;
    if (is_last_rank()) {
        MPI_Irecv(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &alarm);
        for (int naps = 0; rang == 0 && naps < 2000; ++naps) {
            std::this_thread::sleep_for(std::chrono::milliseconds(10));
            MPI_Test(&alarm, &rang, MPI_STATUS_IGNORE);
        }
        EXPECT_EQ(rang, 1);
    }
    for (std::size_t fence = 1; fence <= free_fences; ++fence) {
        for (const Neighbour& neighbour : neighbours) {
            window.accumulate(neighbour, 0, std::array{1});
        }
        window.fence();
        EXPECT_EQ(window.data()[0], fence * neighbours.size());
    }
    if (rank() == 0) {
        MPI_Send(nullptr, 0, MPI_INT, rank_at(-1), 0, MPI_COMM_WORLD);
    }
    MPI_Wait(&alarm, MPI_STATUS_IGNORE);
}

TEST(Windows, BadTargetsThrowOnTheirRankAndLeaveTheWindowUsable) {
    const auto bad = ErrorCode::invalid_argument;
    const Neighbourhood neighbours = ring();
    const Neighbour stranger = ring().of_rank(rank_at(1));
    const Neighbour right = neighbours.of_rank(rank_at(1));
    Window<int> window(neighbours, {2, 3});
    const std::vector two{5, 6};
    if (ranks() == 4) {
        EXPECT_EQ(neighbours.find(rank_at(2)), std::nullopt);
        EXPECT_TRUE(
            throws(bad, {"is outside the neighbourhood"}, [&] { return neighbours.of_rank(rank_at(2)); }));
    }
    EXPECT_TRUE(throws(bad, {"not of this window's neighbourhood"}, [&] { window.put(stranger, 0, two); }));
    EXPECT_TRUE(throws(bad, {"[5:7] is outside"}, [&] { window.put(right, 5, two); }));
    EXPECT_TRUE(throws(bad, {"outside the shape 2 × 3"}, [&] { window.put(right, {{1, 2}, {1, 2}}, two); }));
    EXPECT_TRUE(throws(bad, {"has 3 cells", "values for 2"}, [&] {
        window.accumulate(right, {{0, 0}, {1, 3}}, two);
    }));
    EXPECT_TRUE(throws(bad, {"const"}, [&] { window.get(right, 0, View<int>(two)); }));
    window.put(right, 4, two);
    window.fence();
    EXPECT_TRUE(std::ranges::equal(window.cells(), std::vector{0, 0, 0, 0, 5, 6}));

    window.put(right, 0, two);
    EXPECT_TRUE(throws(ErrorCode::usage, {"no fence after 1"}, [&] { window.close(); }));
    EXPECT_TRUE(throws(ErrorCode::usage, {"closed"}, [&] { window.fence(); }));
}

TEST(Windows, OneRanksBadArgumentThrowsOnAll) {
    const auto bad = ErrorCode::invalid_argument;
    const std::string last = "rank " + std::to_string(ranks() - 1);
    EXPECT_TRUE(throws(bad, {last, "names rank 77"},
                       [] { return Neighbourhood(MPI_COMM_WORLD, {is_last_rank() ? 77 : 0}); }));
    EXPECT_TRUE(throws(bad, {"no topology"}, [] { return Neighbourhood(MPI_COMM_WORLD); }));
    EXPECT_TRUE(throws(bad, {"not Cartesian"}, [] { return Neighbourhood::with_diagonals(MPI_COMM_WORLD); }));
    const Neighbourhood neighbours = ring();
    std::vector<int> memory(6);
    EXPECT_TRUE(throws(bad, {last, "the memory has 6 of int32"}, [&] {
        return Window<int>(neighbours, memory, {2, is_last_rank() ? 4 : 3});
    }));
    if (ranks() > 1) {
        EXPECT_TRUE(throws(ErrorCode::usage, {"float32", "int32"}, [&] {
            return AnyWindow(neighbours, is_last_rank() ? Type::float32 : Type::int32, Shape(3));
        }));
    }
}

TEST(Windows, ANeighbourThatLeavesIsAnErrorAndNoHang) {
    if (ranks() == 1) {
        GTEST_SKIP() << "needs two ranks";
    }
    const Neighbourhood neighbours = chain();
    const auto run = [&] {
        Window<int> window(neighbours, Shape(1));
        window.fence();
        if (is_last_rank()) {
            throw Error(ErrorCode::io, "the program's own");
        }
        for (std::size_t fence = 0; fence < ranks(); ++fence) {
            window.accumulate(neighbours.of_rank(rank_at(1)), 0, std::array{1});
            window.fence();
        }
    };
    const std::string next = "rank " + std::to_string(rank() + 1) + " has closed its window";
    EXPECT_TRUE(is_last_rank() ? throws(ErrorCode::io, {"own"}, run)
                               : throws(ErrorCode::rank_left, {next}, run));
}

}  // namespace
}  // namespace slabio::test
