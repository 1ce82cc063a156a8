#include "pieces/device_memory.hpp"

#include "pieces/memory.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

const stats::Driver* replaced_driver = nullptr;

}  // namespace

const stats::Driver& device_driver() {
    return replaced_driver != nullptr ? *replaced_driver : stats::built_in_driver();
}

void replace_device_driver(const stats::Driver* driver) {
    replaced_driver = driver;
}

std::optional<OnDevice> whereabouts(const AnyView& view) {
    const stats::Driver& driver = device_driver();
    const Memory& memory = view.memory();
    const bool declared = view.stream().has_value();
    if (memory.bytes == 0 || (!declared && !driver.is_loaded())) {
        return std::nullopt;
    }
    // Managed memory is read where the caller says that it is.
    const auto device_at = [&](const void* place) {
        const auto found = driver.locate(reinterpret_cast<std::intptr_t>(place));
        return found && (declared || !found->is_managed) ? std::optional(found->device) : std::nullopt;
    };
    const std::optional<int> device = device_at(place_of_byte(memory, 0));
    const auto check_same = [&](const void* place) {
        if (device_at(place) != device) {
            fail(ErrorCode::invalid_argument,
                 "only a part of it lies in GPU {}'s memory: it is too long, or mixes memories",
                 device ? *device : device_at(place).value());
        }
    };
    for_each_segment(memory, check_same);
    check_same(place_of_byte(memory, memory.bytes - 1));
    if (device) {
        return OnDevice{*device, view.stream().value_or(nullptr)};
    }
    if (!declared) {
        return std::nullopt;
    }
    if (const std::string absence = driver.absence(); !absence.empty()) {
        fail(ErrorCode::unsupported, "it is said to be on a device, but {}", absence);
    }
    fail(ErrorCode::invalid_argument, "it is said to be on a device, but is host memory");
}

stats::Tallies Gpus::run(const OnDevice& place, const Memory& values, stats::Errand errand) {
    errand.bytes = values.bytes;
    errand.address = reinterpret_cast<std::intptr_t>(contiguous(values));
    errand.walk = [&](auto from, auto size, auto& visit) { for_each_rows(slice(values, from, size), visit); };
    errand.stream = place.stream;
    auto& device = devices_[place.device];
    if (!device) {
        device = device_driver().open(place.device);
    }
    return device->run(errand);
}

}  // namespace slabio::detail
