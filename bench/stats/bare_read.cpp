// Highway compiles this file once for each instruction set, by including it again.
#include "bench/stats/parts.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/stats/bare_read.cpp"
#include <hwy/foreach_target.h>  // must precede highway.h
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace slabio::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

std::uint64_t read_words(const std::uint64_t* words, std::size_t count) {
    const hn::CappedTag<std::uint64_t, 8> d;
    const std::size_t lanes = hn::Lanes(d);
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    for (std::size_t i = 0; i + 4 * lanes <= count; i += 4 * lanes) {
        even = hn::Add(even, hn::Add(hn::LoadU(d, words + i), hn::LoadU(d, words + i + lanes)));
        odd = hn::Add(odd, hn::Add(hn::LoadU(d, words + i + 2 * lanes), hn::LoadU(d, words + i + 3 * lanes)));
    }
    return hn::GetLane(hn::SumOfLanes(d, hn::Add(even, odd)));
}

}  // namespace slabio::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace slabio::bench {

HWY_EXPORT(read_words);

std::uint64_t bare_read(const std::byte* values, std::size_t bytes) {
    return HWY_DYNAMIC_DISPATCH(read_words)(reinterpret_cast<const std::uint64_t*>(values), bytes / 8);
}

}  // namespace slabio::bench
#endif
