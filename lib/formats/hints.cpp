#include <algorithm>
#include <cstdlib>

#include "formats/libraries.hpp"

namespace slabio::detail {

std::size_t stripe_bytes_of(const Hints& hints) {
    const auto stripe = hints.find(hints.contains("striping_unit") ? "striping_unit" : found_stripes_hint);
    return stripe == hints.end() ? 0 : std::strtoull(stripe->second.c_str(), nullptr, 10);
}

Alignment alignment_for(const Hints& hints) {
    constexpr std::size_t least_aligned_bytes = 64 * kibibyte;
    const std::size_t stripe = stripe_bytes_of(hints);
    if (stripe == 0 || stripe > gibibyte || stripe % page_bytes != 0) {
        return {mebibyte, page_bytes};  // Smaller chunks lie end to end, so that several make one write.
    }
    return {std::max(stripe, least_aligned_bytes), stripe};
}

}  // namespace slabio::detail
