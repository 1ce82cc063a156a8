// Min, max and counts on the device: each thread tallies its own loads, and CUB reduces the threads.
#include <cub/block/block_reduce.cuh>

#include "cuda_device.hpp"
#include "kernels.hpp"

namespace slabio::stats {
namespace {

constexpr unsigned threads = 256;
constexpr unsigned blocks_a_multiprocessor = 16;
/// A thread has this many loads of 16 bytes in flight, which it takes to keep the memory busy.
constexpr int loads = 4;

/// What `Numbers` leaves out beside its fill value, in a form that a kernel can be given.
struct Masked {
    static constexpr std::size_t room = 64;

    Keys valid;
    std::size_t count;
    Key missing[room];

    [[nodiscard]] __device__ bool has_any_of(Keys keys) const {
        return reaches_masked(keys, valid, missing, count);
    }
};

/// One thread's tallies.
template <class T, int Parts, bool MoreThanFill>
struct Seen {
    /// What the GPU computes in. Narrower numbers share a word.
    using Word = std::conditional_t<sizeof(T) == 8, std::int64_t, std::int32_t>;
    using Bits = std::make_unsigned_t<Word>;
    static constexpr int width = 8 * sizeof(T);
    static constexpr int spare = 8 * sizeof(Word) - width;

    Word least[Parts];
    Word most[Parts];
    unsigned left_out[Parts] = {};
    unsigned nans[Parts] = {};
    Word fill;
    Word other_zero;
    bool has_fill;
    const Masked& masked;

    __device__ Seen(Keys keys, const Masked& more)
        : fill(static_cast<Word>(keys.low)),
          other_zero(static_cast<Word>(keys.high)),
          has_fill(!keys.empty()),
          masked(more) {
        for (int part = 0; part < Parts; ++part) {
            least[part] = highest_key<Word>;
            most[part] = lowest_key<Word>;
        }
    }

    /// Makes keys of all numbers in a word.
    __device__ static Word keys_of(Word word) {
        if constexpr (spare == 0) {
            return flipped<T>(word);
        } else if constexpr (std::is_unsigned_v<T>) {
            return word ^ static_cast<Word>(width == 8 ? 0x80808080 : 0x80008000);
        } else {
            return word;
        }
    }

    __device__ static Word raised(Word keys, int shift) {
        return static_cast<Word>(static_cast<Bits>(keys) << shift);
    }

    __device__ void sift(Word key, int part) {
        const bool nan = is_nan_key<T>(key);
        const bool out = nan ||
                         (has_fill && (key == fill || (std::is_floating_point_v<T> && key == other_zero))) ||
                         (MoreThanFill && masked.has_any_of({key, key}));
        nans[part] += nan;
        left_out[part] += out;
        if (!out) {
            least[part] = min(least[part], key);
            most[part] = max(most[part], key);
        }
    }

    /// Takes the bare extremes, unless they show that there may be something to leave out.
    template <int Loads>
    __device__ void take(const uint4 (&loaded)[Loads]) {
        constexpr int count = Loads * sizeof(uint4) / sizeof(Word);
        Word keys[count];
        memcpy(keys, loaded, sizeof keys);
        Word low[Parts];
        Word high[Parts];
#pragma unroll
        for (int i = 0; i < count; ++i) {
            keys[i] = keys_of(keys[i]);
            Word& lowest = low[i % Parts];
            Word& highest = high[i % Parts];
            // A word's top bits decide its order, so a narrow key need only be moved there.
#pragma unroll
            for (int shift = 0; shift <= spare; shift += width) {
                const Word key = raised(keys[i], shift);
                lowest = i < Parts && shift == 0 ? key : min(lowest, key);
                highest = i < Parts && shift == 0 ? key : max(highest, key);
            }
        }
        bool plain = true;
#pragma unroll
        for (int part = 0; part < Parts; ++part) {
            low[part] >>= spare;
            high[part] >>= spare;
            plain = plain && !is_nan_key<T>(low[part]) && !is_nan_key<T>(high[part]) &&
                    (!has_fill || high[part] < fill || low[part] > other_zero) &&
                    !(MoreThanFill && masked.has_any_of({low[part], high[part]}));
        }
        if (plain) {
#pragma unroll
            for (int part = 0; part < Parts; ++part) {
                least[part] = min(least[part], low[part]);
                most[part] = max(most[part], high[part]);
            }
            return;
        }
#pragma unroll
        for (int i = 0; i < count; ++i) {
#pragma unroll
            for (int shift = 0; shift <= spare; shift += width) {
                sift(raised(keys[i], shift) >> spare, i % Parts);
            }
        }
    }

    /// Cells outside the aligned middle: fewer than there are threads in a block.
    __device__ void take_edge(const std::byte* values, std::size_t bytes) {
        if (threadIdx.x < bytes / sizeof(T) / Parts) {
#pragma unroll
            for (int part = 0; part < Parts; ++part) {
                sift(flipped<T>(reinterpret_cast<const KeyOf<T>*>(values)[threadIdx.x * Parts + part]), part);
            }
        }
    }

    [[nodiscard]] __device__ Sums sums(int part) const {
        constexpr auto top = static_cast<unsigned long long>(INT64_MAX);
        return {top - static_cast<unsigned long long>(Key{least[part]}),
                top + 1 + static_cast<unsigned long long>(Key{most[part]}), left_out[part], nans[part]};
    }
};

struct Combine {
    __device__ Sums operator()(const Sums& a, const Sums& b) const {
        return {max(a.depth, b.depth), max(a.height, b.height), a.left_out + b.left_out, a.nans + b.nans};
    }
};

/// `head` bytes come before the first multiple of 16.
template <class T, int Parts, bool MoreThanFill>
__global__ void __launch_bounds__(threads)
    tally(const std::byte* values, std::size_t head, std::size_t bytes, Keys fill,
          const __grid_constant__ Masked masked, Sums* sums) {
    Seen<T, Parts, MoreThanFill> seen(fill, masked);
    const auto* middle = reinterpret_cast<const uint4*>(values + head);
    const std::size_t vectors = (bytes - head) / sizeof(uint4);
    std::size_t next = std::size_t{blockIdx.x} * threads * loads + threadIdx.x;
    for (; next + (loads - 1) * threads < vectors; next += std::size_t{gridDim.x} * threads * loads) {
        uint4 loaded[loads];
#pragma unroll
        for (int i = 0; i < loads; ++i) {
            loaded[i] = middle[next + i * threads];
        }
        seen.take(loaded);
    }
#pragma unroll 1
    for (; next < vectors; next += threads) {
        const uint4 loaded[1] = {middle[next]};
        seen.take(loaded);
    }
    if (blockIdx.x == 0) {
        seen.take_edge(values, head);
        seen.take_edge(reinterpret_cast<const std::byte*>(middle + vectors), (bytes - head) % sizeof(uint4));
    }

    using Reduce = cub::BlockReduce<Sums, threads>;
    __shared__ typename Reduce::TempStorage storage[Parts];
#pragma unroll
    for (int part = 0; part < Parts; ++part) {
        const Sums block = Reduce(storage[part]).Reduce(seen.sums(part), Combine());
        if (threadIdx.x == 0) {
            atomicMax(&sums[part].depth, block.depth);
            atomicMax(&sums[part].height, block.height);
            atomicAdd(&sums[part].left_out, block.left_out);
            atomicAdd(&sums[part].nans, block.nans);
        }
    }
}

using Kernel = decltype(&tally<float, 1, false>);

template <class T>
Kernel kernel_for(T /*zero*/, const Numbers& numbers) {
    constexpr int most_parts = std::is_floating_point_v<T> ? 2 : 1;
    if (numbers.has_more_than_fill()) {
        return numbers.parts == 2 ? tally<T, most_parts, true> : tally<T, 1, true>;
    }
    return numbers.parts == 2 ? tally<T, most_parts, false> : tally<T, 1, false>;
}

}  // namespace

void launch_tally(const Numbers& numbers, const std::byte* values, std::size_t bytes, Sums* sums,
                  unsigned multiprocessors, cudaStream_t stream) {
    const Kernel kernel = visit_kind(numbers.kind, [&](auto zero) { return kernel_for(zero, numbers); });
    if (numbers.missing.size() > Masked::room) {
        check(cudaErrorInvalidValue, "take the statistics of a variable with over 64 missing values");
    }
    Masked masked{numbers.valid, numbers.missing.size(), {}};
    std::copy(numbers.missing.begin(), numbers.missing.end(), masked.missing);
    const std::size_t head = std::min(bytes, -reinterpret_cast<std::uintptr_t>(values) % sizeof(uint4));
    const auto blocks = static_cast<unsigned>(std::min<std::size_t>(
        bytes / (sizeof(uint4) * threads * loads) + 1, multiprocessors * blocks_a_multiprocessor));
    kernel<<<blocks, threads, 0, stream>>>(values, head, bytes, numbers.fill, masked, sums);
    check(cudaGetLastError(), "take the statistics");
}

}  // namespace slabio::stats
