// Gives a copy of the Python package the tests' GPU, for ctypes to put values on.
#include "support/gpu.hpp"

namespace {

slabio::test::Gpu& gpu() {
    static slabio::test::Gpu only;
    return only;
}

}  // namespace

extern "C" {

void* test_gpu_upload(const char* bytes, std::size_t size) {
    return gpu().upload(std::vector(bytes, bytes + size));
}

std::size_t test_gpu_scanned_bytes() {
    return gpu().log.scanned_bytes;
}

void* test_gpu_last_stream() {
    return gpu().log.streams.back();
}
}
