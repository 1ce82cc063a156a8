// Tells device memory from host memory, by asking the CUDA driver that the program has loaded.
#include <cuda.h>
#include <dlfcn.h>
#include <link.h>

#include <atomic>

#include "cuda_device.hpp"

namespace slabio::stats {
namespace {

using GetAttributes = decltype(&cuPointerGetAttributes);

/// How many shared libraries the process has loaded so far.
unsigned long long libraries_added() {
    unsigned long long added = 0;
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t /*size*/, void* result) {
            *static_cast<unsigned long long*>(result) = info->dlpi_adds;
            return 1;
        },
        &added);
    return added;
}

/// Null while the driver is not loaded. The runtime's `cudaPointerGetAttributes` would load and start it.
GetAttributes loaded_function() {
    static std::atomic<GetAttributes> function = nullptr;
    static std::atomic<unsigned long long> searched = 0;
    if (function == nullptr) {
        if (const auto added = libraries_added(); added != searched) {
            if (void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
                function = reinterpret_cast<GetAttributes>(dlsym(library, "cuPointerGetAttributes"));
            }
            searched = added;
        }
    }
    return function;
}

class CudaDriver final : public Driver {
public:
    [[nodiscard]] std::string absence() const override {
        int count = 0;
        const cudaError_t status = cudaGetDeviceCount(&count);
        return status == cudaSuccess ? ""
                                     : std::string("CUDA finds no GPU to use: ") + cudaGetErrorString(status);
    }

    [[nodiscard]] bool is_loaded() const override { return loaded_function() != nullptr; }

    [[nodiscard]] std::optional<DeviceMemory> locate(std::intptr_t address) const override {
        unsigned type = 0;
        unsigned managed = 0;
        int device = 0;
        std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                              CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
        std::array<void*, 3> results{&type, &managed, &device};
        const GetAttributes get = loaded_function();
        if (get == nullptr ||
            get(3, attributes.data(), results.data(), static_cast<CUdeviceptr>(address)) != CUDA_SUCCESS ||
            (type != CU_MEMORYTYPE_DEVICE && managed == 0)) {
            return std::nullopt;
        }
        return DeviceMemory{device, managed != 0};
    }

    [[nodiscard]] std::unique_ptr<Device> open(int device) const override { return open_cuda_device(device); }
};

}  // namespace

const Driver& built_in_driver() {
    static const CudaDriver driver;
    return driver;
}

}  // namespace slabio::stats
