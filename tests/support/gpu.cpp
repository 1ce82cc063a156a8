#include "support/gpu.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <cstring>
#include <map>

#ifdef SLABIO_HAS_CUDA
#include "stats/device/cuda_device.hpp"
#endif
#include "pieces/device_memory.hpp"
#include "stats/host/scan.hpp"

namespace slabio::test {

class Gpu::StandIn final : public stats::Driver {
public:
    explicit StandIn(Log& log) : log_(log) {}

    [[nodiscard]] std::string absence() const override { return ""; }
    [[nodiscard]] bool is_loaded() const override { return true; }
    [[nodiscard]] std::optional<stats::DeviceMemory> locate(std::intptr_t address) const override {
        return behind(address, 1) != nullptr ? std::optional(stats::DeviceMemory{3}) : std::nullopt;
    }
    [[nodiscard]] std::unique_ptr<stats::Device> open(int /*device*/) const override {
        return std::make_unique<Device>(*this);
    }

    /// Addresses that cannot be read stand for the bytes.
    std::shared_ptr<void> keep(std::span<const std::byte> bytes) {
        const std::size_t size = bytes.size() + 4096;
        void* addresses = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        contents_[reinterpret_cast<std::intptr_t>(addresses)].assign(bytes.begin(), bytes.end());
        return {addresses, [size](void* memory) { munmap(memory, size); }};
    }

    [[nodiscard]] const std::byte* behind(std::intptr_t address, std::size_t bytes) const {
        auto found = contents_.upper_bound(address);
        if (found == contents_.begin()) {
            return nullptr;
        }
        const auto offset = static_cast<std::size_t>(address - (--found)->first);
        return offset + bytes <= found->second.size() ? &found->second[offset] : nullptr;
    }

private:
    class Device final : public stats::Device {
    public:
        explicit Device(const StandIn& owner) : owner_(owner) {}

        stats::Tallies run(const stats::Errand& errand) override {
            Log& log = owner_.log_;
            log.streams.push_back(errand.stream);
            stats::Tallies tallies;
            for (std::size_t from = 0; from < errand.bytes; from += stats::piece_bytes) {
                const std::vector<std::byte> piece =
                    fetch(errand, from, std::min(stats::piece_bytes, errand.bytes - from));
                if (errand.numbers) {
                    stats::add(tallies, stats::scan(*errand.numbers, piece.data(), piece.size()));
                    log.scanned_bytes += piece.size();
                }
                if (errand.arrive) {
                    errand.arrive(piece.data(), piece.size());
                    log.downloaded_bytes += piece.size();
                }
            }
            return tallies;
        }

    private:
        [[nodiscard]] std::vector<std::byte> fetch(const stats::Errand& errand, std::size_t from,
                                                   std::size_t size) const {
            std::vector<std::byte> piece;
            const stats::Errand::Visit copy = [&](const stats::Rows& rows) {
                for (std::size_t row = 0; row < rows.count; ++row) {
                    const std::byte* first = owner_.behind(
                        rows.address + static_cast<std::ptrdiff_t>(row) * rows.stride, rows.bytes);
                    if (first == nullptr || owner_.log_.fails) {
                        throw stats::DeviceError("an illegal memory access was encountered");
                    }
                    piece.insert(piece.end(), first, first + rows.bytes);
                }
            };
            errand.address != 0 ? copy({errand.address + static_cast<std::intptr_t>(from), 0, 1, size})
                                : errand.walk(from, size, copy);
            return piece;
        }

        const StandIn& owner_;
    };

    Log& log_;
    std::map<std::intptr_t, std::vector<std::byte>> contents_;
};

Gpu::Gpu() {
    if (const char* kind = std::getenv("TEST_GPU"); kind == nullptr || std::string_view(kind) != "cuda") {
        stand_in_ = std::make_unique<StandIn>(log);
        detail::replace_device_driver(stand_in_.get());
    }
}

Gpu::~Gpu() {
    detail::replace_device_driver(nullptr);
}

std::string Gpu::absence() const {
    return is_real() ? detail::device_driver().absence() : "";
}

void* Gpu::upload(std::span<const std::byte> bytes) {
#ifdef SLABIO_HAS_CUDA
    if (is_real()) {
        void* memory = memory_.emplace_back(stats::device_array(bytes.size() + 1)).get();
        stats::check(cudaMemcpy(memory, bytes.data(), bytes.size(), cudaMemcpyHostToDevice), "upload");
        stats::check(cudaDeviceSynchronize(), "upload");  // From pageable memory, it may still be under way.
        return memory;
    }
#endif
    return memory_.emplace_back(stand_in_->keep(bytes)).get();
}

void Gpu::download(const void* from, std::span<std::byte> to) const {
#ifdef SLABIO_HAS_CUDA
    if (is_real()) {
        stats::check(cudaMemcpy(to.data(), from, to.size(), cudaMemcpyDeviceToHost), "download");
        return;
    }
#endif
    std::memcpy(to.data(), stand_in_->behind(reinterpret_cast<std::intptr_t>(from), to.size()), to.size());
}

void* Gpu::pinned(std::size_t bytes) {
#ifdef SLABIO_HAS_CUDA
    if (is_real()) {
        return memory_.emplace_back(stats::pinned_array(bytes)).get();
    }
#endif
    return memory_.emplace_back(std::make_unique<std::byte[]>(bytes)).get();
}

}  // namespace slabio::test
