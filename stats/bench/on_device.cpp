#include "on_device.hpp"

#include <chrono>

#include "../device/cuda_device.hpp"
#include "workload.hpp"

namespace slabio::stats::bench {
namespace {

/// The first run warms up, and does not count.
void measure(Timing& timing, std::size_t repeats, const std::function<void()>& run) {
    run();
    for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
        const auto start = std::chrono::steady_clock::now();
        run();
        timing.seconds.push_back(
            std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::sort(timing.seconds.begin(), timing.seconds.end());
}

int attribute(cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, 0), "describe the device");
    return value;
}

}  // namespace

DeviceTimings time_on_device(std::size_t bytes, std::size_t repeats) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0), "describe the device");
    // Two transfers a clock, which is given in kHz.
    const double peak =
        2e3 * attribute(cudaDevAttrMemoryClockRate) * attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
    DeviceTimings timings{properties.name, static_cast<double>(bytes) / peak};

    const auto host = pinned_array(bytes);
    const auto values = device_array(bytes);
    const auto device = built_in_driver().open(0);
    for (const Workload& workload : workloads()) {
        const Tallies expected = workload.make(host.get(), bytes);
        check(cudaMemcpy(values.get(), host.get(), bytes, cudaMemcpyHostToDevice), "upload");
        Errand errand{bytes, reinterpret_cast<std::intptr_t>(values.get()), {}, nullptr, workload.numbers()};
        const auto run = [&] {
            if (const Tallies found = device->run(errand); errand.numbers && found != expected) {
                throw std::runtime_error("the GPU's statistics of " + workload.name + " are wrong");
            }
        };
        measure(timings.scans.emplace_back(Timing{workload.name}), repeats, run);
        if (workload.name != "float32") {
            continue;
        }
        measure(timings.bare_read, repeats,
                [&] { read_on_device(values.get(), bytes, properties.multiProcessorCount); });
        measure(timings.bare_download, repeats, [&] {
            check(cudaMemcpy(host.get(), values.get(), bytes, cudaMemcpyDeviceToHost), "download");
        });
        errand.arrive = [](const std::byte* /*piece*/, std::size_t /*size*/) {};
        measure(timings.tallied_download, repeats, run);
        errand.numbers.reset();
        measure(timings.download, repeats, run);
    }
    return timings;
}

}  // namespace slabio::stats::bench
