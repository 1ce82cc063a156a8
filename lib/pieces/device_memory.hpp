#pragma once

#include <map>
#include <memory>
#include <optional>

#include <slabio/view.hpp>

#include "stats/device/device.hpp"

namespace slabio::detail {

/// The GPU that values are on, and the stream whose work makes them.
struct OnDevice {
    int device = 0;
    void* stream = nullptr;

    friend bool operator==(const OnDevice&, const OnDevice&) = default;
};

const stats::Driver& device_driver();
/// For tests without a GPU. Null brings the built-in one back.
void replace_device_driver(const stats::Driver* driver);

/// Nothing for host memory, or an empty view. Throws unless all of the view lies in one memory, and in a
/// GPU's if it says so.
std::optional<OnDevice> whereabouts(const AnyView& view);

/// The GPUs that values have been taken from. Each is opened at its first use.
class Gpus {
public:
    /// Runs `errand`, which says what to do, on `values`. Throws `stats::DeviceError`.
    stats::Tallies run(const OnDevice& place, const Memory& values, stats::Errand errand);

private:
    std::map<int, std::unique_ptr<stats::Device>> devices_;
};

}  // namespace slabio::detail
