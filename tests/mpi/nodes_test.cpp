// It runs beside the suites that MPICH is told to split into two nodes, and shows that it has.
#include "comm/nodes.hpp"

#include "mpi/fixture.hpp"

namespace slabio::test {
namespace {

TEST(Nodes, AreFoundWithNoListOfRanks) {
    const char* by_block = std::getenv("MPIR_CVAR_CLIQUES_BY_BLOCK");
    const detail::Nodes nodes = detail::nodes_of(detail::Communicator(MPI_COMM_WORLD));
    if (by_block == nullptr) {
        EXPECT_EQ(nodes.ranks_a_node, ranks());
    } else {
        EXPECT_EQ(nodes.ranks_a_node, *by_block == '1' ? ranks() / 2 : 0);
    }
    EXPECT_TRUE(nodes.leaders.empty());
}

}  // namespace
}  // namespace slabio::test
