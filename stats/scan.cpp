#include "stats/scan.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/kernel.hpp"

namespace slabio::detail {
namespace {

/// Starting a thread costs about as much as scanning a tenth of this.
constexpr std::size_t least_bytes_a_thread = std::size_t{2} << 20U;

bool before(const Number& a, const Number& b) {
    if (std::holds_alternative<double>(a) && a == b) {
        return std::signbit(std::get<double>(a)) && !std::signbit(std::get<double>(b));
    }
    return a < b;
}

}  // namespace

void merge(Range& range, const Range& other) {
    if (other.count > 0) {
        range.min = range.count == 0 ? other.min : std::min(range.min, other.min, before);
        range.max = range.count == 0 ? other.max : std::max(range.max, other.max, before);
    }
    range.count += other.count;
    range.nan_count += other.nan_count;
}

void merge(Ranges& ranges, const Ranges& other) {
    merge(ranges[0], other[0]);
    merge(ranges[1], other[1]);
}

Ranges scan(Type type, const std::byte* values, std::size_t count, const std::byte* fill,
            std::size_t threads) {
    const std::size_t team = std::min(threads, count * size_of(type) / least_bytes_a_thread);
    if (team < 2) {
        return scan_on_this_thread(type, values, count, fill);
    }
    std::vector<Ranges> shares(team);
#pragma omp parallel for num_threads(static_cast <int>(team)) schedule(static)
    for (std::size_t member = 0; member < team; ++member) {
        const std::size_t begin = count / team * member;
        const std::size_t end = member + 1 == team ? count : begin + count / team;
        shares[member] = scan_on_this_thread(type, values + begin * size_of(type), end - begin, fill);
    }
    Ranges total;
    for (const Ranges& share : shares) {
        merge(total, share);
    }
    return total;
}

}  // namespace slabio::detail
