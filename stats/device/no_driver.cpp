// The driver of a build without CUDA.
#include "device.hpp"

namespace slabio::stats {
namespace {

class NoDriver final : public Driver {
public:
    [[nodiscard]] std::string absence() const override {
        return "this slabio was built without CUDA; configure it with -DSLABIO_CUDA=ON";
    }
    [[nodiscard]] bool is_loaded() const override { return false; }
    [[nodiscard]] std::optional<DeviceMemory> locate(std::intptr_t /*address*/) const override { return {}; }
    [[nodiscard]] std::unique_ptr<Device> open(int /*device*/) const override {
        throw DeviceError(absence());
    }
};

}  // namespace

const Driver& built_in_driver() {
    static const NoDriver driver;
    return driver;
}

}  // namespace slabio::stats
