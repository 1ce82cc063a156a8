#include "../device/cuda_device.hpp"
#include "on_device.hpp"

namespace slabio::stats::bench {
namespace {

__device__ unsigned witness;

__global__ void read_all(const uint4* values, std::size_t count) {
    unsigned bits = 0;
    const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
#pragma unroll 4
    for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += step) {
        const uint4 value = values[i];
        bits ^= value.x ^ value.y ^ value.z ^ value.w;
    }
    if (bits == 0x9e3779b9) {  // Rarely, but the loads must stay.
        atomicAdd(&witness, 1);
    }
}

}  // namespace

void read_on_device(const std::byte* values, std::size_t bytes, int multiprocessors) {
    read_all<<<static_cast<unsigned>(multiprocessors) * 16, 256>>>(reinterpret_cast<const uint4*>(values),
                                                                   bytes / sizeof(uint4));
    check(cudaGetLastError(), "read");
    check(cudaDeviceSynchronize(), "read");
}

}  // namespace slabio::stats::bench
