#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace slabio::test {

/// While it lives, the library has a GPU to take values from: the real one if TEST_GPU is "cuda", and
/// otherwise a stand-in, whose memory the host cannot read either.
class Gpu {
public:
    /// What the stand-in was asked to do, and how it answers.
    struct Log {
        std::size_t scanned_bytes = 0;
        std::size_t downloaded_bytes = 0;
        std::vector<void*> streams;
        bool fails = false;
    };

    Gpu();
    ~Gpu();
    Gpu(const Gpu&) = delete;
    Gpu& operator=(const Gpu&) = delete;

    /// Why the real one cannot be had; empty if it can, or is not wanted.
    [[nodiscard]] std::string absence() const;
    [[nodiscard]] bool is_real() const { return !stand_in_; }

    /// A copy in device memory, which lasts as long as this.
    template <class T>
    T* upload(const std::vector<T>& values) {
        return static_cast<T*>(upload(std::as_bytes(std::span(values))));
    }

    /// As `cudaMemcpy` does.
    void download(const void* from, std::span<std::byte> to) const;
    /// Host memory that is pinned for the real one, and lasts as long as this.
    void* pinned(std::size_t bytes);

    Log log;

private:
    class StandIn;

    void* upload(std::span<const std::byte> bytes);

    std::unique_ptr<StandIn> stand_in_;
    std::vector<std::shared_ptr<void>> memory_;
};

}  // namespace slabio::test
