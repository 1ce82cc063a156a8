// A stand-in for the CUDA runtime and for slabio's kernels. It does queued work only when that is waited for,
// which is as late as CUDA's manual allows.
#include <cstdlib>
#include <cstring>
#include <vector>

#include "stats/device/kernels.hpp"

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
struct CUstream_st {
    std::vector<std::function<void()>> work;
    std::size_t done = 0;

    void work_until(std::size_t end) {
        while (done < end) {
            work[done++]();
        }
    }
};

struct CUevent_st {
    CUstream_st* stream = nullptr;
    std::size_t place = 0;

    void wait() const {
        if (stream != nullptr) {
            stream->work_until(place);
        }
    }
};

namespace {

cudaError_t queue(cudaStream_t stream, std::function<void()> work) {
    stream->work.push_back(std::move(work));
    return cudaSuccess;
}

template <class T>
cudaError_t give(T* result, T value) {
    *result = value;
    return cudaSuccess;
}

}  // namespace

cudaError_t cudaGetLastError() {
    return cudaSuccess;
}
const char* cudaGetErrorString(cudaError_t /*error*/) {
    return "";
}
cudaError_t cudaGetDevice(int* device) {
    return give(device, 0);
}
cudaError_t cudaSetDevice(int /*device*/) {
    return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr /*attribute*/, int /*device*/) {
    return give(value, 1);
}
cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
    return give(memory, std::calloc(bytes, 1));
}
cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
    return cudaMalloc(memory, bytes);
}
cudaError_t cudaFree(void* memory) {
    std::free(memory);
    return cudaSuccess;
}
cudaError_t cudaFreeHost(void* memory) {
    return cudaFree(memory);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
    return give(stream, new CUstream_st);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    delete stream;
    return cudaSuccess;
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
    stream->work_until(stream->work.size());
    return cudaSuccess;
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
    return queue(stream, [as_recorded = *event] { as_recorded.wait(); });
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
    return give(event, new CUevent_st);
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
    delete event;
    return cudaSuccess;
}
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
    return give(event, {stream, stream->work.size()});
}
cudaError_t cudaEventSynchronize(cudaEvent_t event) {
    event->wait();
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
    return queue(stream, [=] { std::memset(memory, value, bytes); });
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
    return queue(stream, [=] { std::memcpy(to, from, bytes); });
}
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)

namespace slabio::stats {

void launch_tally(const Numbers& /*numbers*/, const std::byte* /*values*/, std::size_t /*bytes*/,
                  Sums* /*sums*/, unsigned /*multiprocessors*/, cudaStream_t /*stream*/) {
    throw DeviceError("the stand-in takes no statistics");
}

void launch_pack(const Strips& strips, std::byte* piece, cudaStream_t stream) {
    queue(stream, [=] {
        for (std::uint32_t i = 0; i < strips.count; ++i) {
            const Strip strip = i == 0 ? strips.first : strips.all[i];
            const std::uint32_t end = i + 1 < strips.count ? strips.all[i + 1].start : strips.end;
            const auto* row =
                reinterpret_cast<const std::byte*>(strip.address);  // NOLINT(performance-no-int-to-ptr)
            for (std::uint32_t place = strip.start; place < end;
                 place += strip.row_bytes, row += strip.stride) {
                std::memcpy(piece + place, row, strip.row_bytes);
            }
        }
    });
}

}  // namespace slabio::stats
