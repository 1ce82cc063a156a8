// Gathers strided and scattered memory on the device, so that it comes down in one transfer.
#include "cuda_device.hpp"
#include "kernels.hpp"

namespace slabio::stats {
namespace {

constexpr unsigned pack_threads = 256;

/// A thread copies one `Unit`.
template <class Unit>
__global__ void pack(Strips strips, std::byte* piece) {
    const std::uint32_t place =
        strips.first.start + (blockIdx.x * pack_threads + threadIdx.x) * std::uint32_t{sizeof(Unit)};
    if (place >= strips.end) {
        return;
    }
    std::uint32_t low = 0;
    for (std::uint32_t high = strips.count; high - low > 1;) {
        const std::uint32_t middle = (low + high) / 2;
        (strips.all[middle].start <= place ? low : high) = middle;
    }
    const Strip strip = low == 0 ? strips.first : strips.all[low];
    const std::uint32_t offset = place - strip.start;
    const std::intptr_t from =
        strip.address + offset / strip.row_bytes * strip.stride + offset % strip.row_bytes;
    *reinterpret_cast<Unit*>(piece + place) = *reinterpret_cast<const Unit*>(from);
}

}  // namespace

void launch_pack(const Strips& strips, std::byte* piece, cudaStream_t stream) {
    const auto kernel = strips.unit == 16  ? pack<uint4>
                        : strips.unit == 8 ? pack<std::uint64_t>
                        : strips.unit == 4 ? pack<std::uint32_t>
                        : strips.unit == 2 ? pack<std::uint16_t>
                                           : pack<std::uint8_t>;
    const auto units = static_cast<unsigned>((strips.end - strips.first.start) / strips.unit);
    kernel<<<(units + pack_threads - 1) / pack_threads, pack_threads, 0, stream>>>(strips, piece);
    check(cudaGetLastError(), "pack the values");
}

}  // namespace slabio::stats
