#include "comm/butterfly.hpp"

#include <bit>

namespace slabio::detail {

// The first ranks pair up, so that a power of two of seats is left. Then seats whose numbers differ in one
// bit meet, for each bit in turn. With a root, only the one on its side goes on.
std::vector<Hop> butterfly(int rank, int ranks, std::optional<int> root) {
    const auto seats = static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)));
    const int pairs = ranks - seats;
    const auto seat_of = [&](int each) { return each < 2 * pairs ? each / 2 : each - pairs; };
    const auto rank_at = [&](int seat) {
        if (root && seat == seat_of(*root)) {
            return *root;
        }
        return seat < pairs ? 2 * seat : seat + pairs;
    };
    const auto side_of = [&](int partner) {
        return partner < rank ? Hop::Arrival::left : Hop::Arrival::right;
    };

    const int seat = seat_of(rank);
    if (rank_at(seat) != rank) {
        return {{rank_at(seat), true, root ? Hop::Arrival::none : Hop::Arrival::result}};
    }
    std::vector<Hop> hops;
    if (seat < pairs) {
        hops.push_back({rank ^ 1, false, side_of(rank ^ 1)});
    }
    for (int bit = 1; bit < seats; bit *= 2) {
        const int partner = rank_at(seat ^ bit);
        if (root && ((seat ^ seat_of(*root)) & bit) != 0) {
            hops.push_back({partner, true, Hop::Arrival::none});
            return hops;
        }
        hops.push_back({partner, !root, side_of(partner)});
    }
    if (seat < pairs && !root) {
        hops.push_back({rank ^ 1, true, Hop::Arrival::none});
    }
    return hops;
}

}  // namespace slabio::detail
