#include "bench/scale/heap_meter.hpp"

#include <malloc.h>

#include <cstdlib>
#include <new>
#include <utility>

namespace slabio::bench {
namespace {

thread_local HeapMeter* meter_in_use = nullptr;

void count_block(void* memory, std::int64_t sign) {
    if (meter_in_use != nullptr) {
        meter_in_use->add(sign * static_cast<std::int64_t>(malloc_usable_size(memory)));
    }
}

}  // namespace

HeapMeter::Use::Use(HeapMeter* meter) : outer_(std::exchange(meter_in_use, meter)) {}

HeapMeter::Use::~Use() {
    meter_in_use = outer_;
}

}  // namespace slabio::bench

// The standard library's other forms call these, but for the aligned ones, which planning does not use.

void* operator new(std::size_t size) {
    void* memory = std::malloc(std::max<std::size_t>(size, 1));
    if (memory == nullptr) {
        throw std::bad_alloc();
    }
    slabio::bench::count_block(memory, 1);
    return memory;
}

void operator delete(void* memory) noexcept {
    slabio::bench::count_block(memory, -1);
    std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept {
    operator delete(memory);
}
