// Whom a rank talks to when all combine something, at rank counts that no test can start.
#include <gtest/gtest.h>

#include <bit>
#include <deque>
#include <map>

#include "comm/butterfly.hpp"
#include "comm/communicator.hpp"

namespace slabio::test {
namespace {

using namespace detail;

/// The ranks whose operands a value has, in order: from `first` to before `second`.
using Reach = std::pair<int, int>;

/// Plays all ranks' hops, and gives what each ends with.
std::vector<Reach> play_butterfly(int ranks, std::optional<int> root) {
    struct Player {
        std::deque<Hop> hops;
        Reach has;
        bool has_sent = false;
    };
    std::vector<Player> players;
    for (int rank = 0; rank < ranks; ++rank) {
        const std::vector<Hop> hops = butterfly(rank, ranks, root);
        EXPECT_LE(hops.size(), std::bit_width(static_cast<unsigned>(ranks)) + 1);
        players.push_back({{hops.begin(), hops.end()}, {rank, rank + 1}});
    }
    std::multimap<std::pair<int, int>, Reach> mail;
    const auto advance = [&](Player& player, int rank) {
        const Hop hop = player.hops.front();
        if (hop.sends && !std::exchange(player.has_sent, true)) {
            mail.emplace(std::pair(rank, hop.partner), player.has);
            return true;
        }
        if (hop.arrival != Hop::Arrival::none) {
            const auto letter = mail.find({hop.partner, rank});
            if (letter == mail.end()) {
                return false;
            }
            const Reach left = hop.arrival == Hop::Arrival::right ? player.has : letter->second;
            const Reach right = hop.arrival == Hop::Arrival::left ? player.has : letter->second;
            EXPECT_TRUE(hop.arrival == Hop::Arrival::result || left.second == right.first);
            player.has = {left.first, right.second};
            mail.erase(letter);
        }
        player.hops.pop_front();
        player.has_sent = false;
        return true;
    };
    for (bool moved = true; std::exchange(moved, false);) {
        for (int rank = 0; rank < ranks; ++rank) {
            Player& player = players[static_cast<std::size_t>(rank)];
            moved = (!player.hops.empty() && advance(player, rank)) || moved;
        }
    }
    EXPECT_TRUE(mail.empty());
    std::vector<Reach> results;
    for (const Player& player : players) {
        EXPECT_TRUE(player.hops.empty());
        results.push_back(player.has);
    }
    return results;
}

TEST(Trees, AButterflyCombinesAllRanksInOrderInFewHops) {
    for (int ranks = 1; ranks < 40; ++ranks) {
        const Reach all{0, ranks};
        EXPECT_EQ(std::ranges::count(play_butterfly(ranks, {}), all), ranks);
        for (int root = 0; root < ranks; ++root) {
            EXPECT_EQ(play_butterfly(ranks, root)[static_cast<std::size_t>(root)], all);
        }
    }
    EXPECT_EQ(std::ranges::count(play_butterfly(100'000, {}), Reach(0, 100'000)), 100'000);
}

TEST(Trees, AFoldVisitsEachRankOnceAndInOrder) {
    for (const int ranks : {1, 2, 3, 7, 8, 100'000}) {
        int visited = 0;
        for (std::vector<int> ahead{0}; !ahead.empty(); ++visited) {
            ASSERT_EQ(ahead.back(), visited);
            ahead.pop_back();
            const std::vector<int> children = children_in_tree(visited, ranks);
            ASSERT_LE(children.size(), 17);
            ahead.insert(ahead.end(), children.rbegin(), children.rend());
        }
        EXPECT_EQ(visited, ranks);
    }
}

}  // namespace
}  // namespace slabio::test
