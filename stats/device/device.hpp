#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "../tally.hpp"

namespace slabio::stats {

/// A failure of the GPU or its driver.
class DeviceError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// `count` rows of `bytes` in a GPU's memory, each `stride` bytes after the one before.
struct Rows {
    std::intptr_t address = 0;
    std::ptrdiff_t stride = 0;
    std::size_t count = 1;
    std::size_t bytes = 0;
};

/// Values come down in pieces of this size, through two pinned buffers.
inline constexpr std::size_t piece_bytes = std::size_t{1} << 20U;

/// What to do with a sequence of whole cells in a GPU's memory.
struct Errand {
    using Visit = std::function<void(const Rows&)>;

    std::size_t bytes = 0;
    /// Where they are if they lie end to end. If it is 0, …
    std::intptr_t address = 0;
    /// … this visits the rows that make up `size` of them, from `from` on.
    std::function<void(std::size_t from, std::size_t size, const Visit&)> walk{};
    /// The `cudaStream_t` whose earlier work makes the values, and on which they are tallied.
    void* stream = nullptr;
    /// Without it, nothing is tallied.
    std::optional<Numbers> numbers{};
    /// Gets the pieces in order, in host memory. Without it, nothing comes down.
    std::function<void(const std::byte* values, std::size_t size)> arrive{};
};

/// One GPU, and the buffers to work with it.
class Device {
public:
    Device() = default;
    virtual ~Device() = default;
    Device(const Device&) = delete;
    Device& operator=(const Device&) = delete;

    /// The values are free again when it returns or throws.
    virtual Tallies run(const Errand& errand) = 0;
};

struct DeviceMemory {
    int device = 0;
    bool is_managed = false;  ///< then the host can read it too
};

/// The process's GPUs.
class Driver {
public:
    Driver() = default;
    virtual ~Driver() = default;
    Driver(const Driver&) = delete;
    Driver& operator=(const Driver&) = delete;

    /// Why there are none to use; empty if there are.
    [[nodiscard]] virtual std::string absence() const = 0;

    // These two are quick, and start nothing: a program that has no use for a GPU must not get a context.

    /// False only if the process has no device memory.
    [[nodiscard]] virtual bool is_loaded() const = 0;
    /// Nothing for host memory.
    [[nodiscard]] virtual std::optional<DeviceMemory> locate(std::intptr_t address) const = 0;

    [[nodiscard]] virtual std::unique_ptr<Device> open(int device) const = 0;
};

/// CUDA's or, in a build without it, one that says so.
const Driver& built_in_driver();

}  // namespace slabio::stats
