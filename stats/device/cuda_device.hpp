#pragma once

#include <cuda_runtime_api.h>

#include <memory>
#include <string>

#include "device.hpp"

namespace slabio::stats {

inline void check(cudaError_t status, const char* action) {
    if (status != cudaSuccess) {
        cudaGetLastError();  // or the next launch would report it again
        throw DeviceError(std::string("CUDA cannot ") + action + ": " + cudaGetErrorString(status));
    }
}

template <class T>
using Owned = std::unique_ptr<T, cudaError_t (*)(void*)>;

template <class T = std::byte>
Owned<T> device_array(std::size_t count) {
    void* memory = nullptr;
    check(cudaMalloc(&memory, count * sizeof(T)), "allocate device memory");
    return {static_cast<T*>(memory), cudaFree};
}

template <class T = std::byte>
Owned<T> pinned_array(std::size_t count) {
    void* memory = nullptr;
    check(cudaMallocHost(&memory, count * sizeof(T)), "allocate pinned memory");
    return {static_cast<T*>(memory), cudaFreeHost};
}

using Stream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;

/// One that does not wait for the default stream.
inline Stream new_stream() {
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return {stream, cudaStreamDestroy};
}

std::unique_ptr<Device> open_cuda_device(int device);

}  // namespace slabio::stats
