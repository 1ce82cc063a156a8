#include "cuda_device.hpp"

#include <algorithm>
#include <vector>

#include "kernels.hpp"

namespace slabio::stats {
namespace {

/// Bounds the list for a piece that is scattered cell by cell.
constexpr std::size_t most_strips = 16384;

using Event = std::unique_ptr<CUevent_st, cudaError_t (*)(cudaEvent_t)>;

Event new_event() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    return {event, cudaEventDestroy};
}

const std::byte* pointer_to(std::intptr_t address) {
    return reinterpret_cast<const std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// Makes a device the thread's current one, for a while.
class CurrentDevice {
public:
    explicit CurrentDevice(int device) : device_(device) {
        check(cudaGetDevice(&before_), "find the current device");
        if (before_ != device_) {
            check(cudaSetDevice(device_), "switch to the values' device");
        }
    }
    ~CurrentDevice() {
        if (before_ != device_) {
            cudaSetDevice(before_);
        }
    }
    CurrentDevice(const CurrentDevice&) = delete;
    CurrentDevice& operator=(const CurrentDevice&) = delete;

private:
    int device_;
    int before_ = 0;
};

/// A piece is packed and tallied on the caller's stream. It comes down on a stream of ours while it is being
/// tallied, and while the host is busy with the piece before it.
class CudaDevice final : public Device {
public:
    explicit CudaDevice(int device) : device_(device) {
        check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device),
              "describe the device");
    }

    Tallies run(const Errand& errand) override {
        const CurrentDevice current(device_);
        stream_ = static_cast<cudaStream_t>(errand.stream);
        try {
            return run_here(errand);
        } catch (...) {
            cudaStreamSynchronize(stream_);
            cudaStreamSynchronize(downloads_.get());
            cudaGetLastError();
            throw;
        }
    }

private:
    struct Slot {
        Owned<std::byte> packed = device_array(piece_bytes);
        Owned<std::byte> pinned = pinned_array(piece_bytes);
        Event arrived = new_event();
    };

    Slot& slot_for(std::size_t from) { return slots_.at(from / piece_bytes % slots_.size()); }

    Tallies run_here(const Errand& errand) {
        const bool in_place =
            errand.address != 0 &&
            (!errand.numbers || static_cast<std::size_t>(errand.address) % errand.numbers->cell_bytes() == 0);
        const std::size_t step = in_place && !errand.arrive ? errand.bytes : piece_bytes;
        if (errand.numbers) {
            check(cudaMemsetAsync(sums_.get(), 0, 2 * sizeof(Sums), stream_), "work on the stream");
        }
        for (std::size_t from = 0; from < errand.bytes; from += step) {
            const std::size_t size = std::min(step, errand.bytes - from);
            const std::byte* values = in_place ? pointer_to(errand.address) + from : pack(errand, from, size);
            if (errand.arrive) {
                start_download(values, size, slot_for(from));
            }
            if (errand.numbers) {
                launch_tally(*errand.numbers, values, size, sums_.get(),
                             static_cast<unsigned>(multiprocessors_), stream_);
            }
            if (errand.arrive && from > 0) {
                hand_over(errand, from - step);
            }
        }
        if (errand.numbers) {
            check(cudaMemcpyAsync(results_.get(), sums_.get(), 2 * sizeof(Sums), cudaMemcpyDeviceToHost,
                                  stream_),
                  "fetch the statistics");
        }
        if (errand.arrive && errand.bytes > 0) {
            hand_over(errand, (errand.bytes - 1) / step * step);
        }
        check(cudaStreamSynchronize(stream_), "finish the stream's work");
        return errand.numbers ? tallies(*errand.numbers, errand.bytes) : Tallies();
    }

    const std::byte* pack(const Errand& errand, std::size_t from, std::size_t size) {
        std::byte* piece = slot_for(from).packed.get();
        std::uint32_t end = 0;
        std::size_t bits = 0;
        strips_.clear();
        const auto launch = [&] {
            const auto count = static_cast<std::uint32_t>(strips_.size());
            if (count > 1) {
                send_strips();
            }
            bits |= 16U;
            launch_pack({strips_.at(0), table_.get(), count, end, bits & -bits}, piece, stream_);
            strips_.clear();
            bits = 0;
        };
        const Errand::Visit add = [&](const Rows& rows) {
            if (strips_.size() == most_strips) {
                launch();
            }
            const std::ptrdiff_t stride = rows.count > 1 ? rows.stride : 0;
            strips_.push_back({rows.address, stride, static_cast<std::uint32_t>(rows.bytes), end});
            bits |= static_cast<std::size_t>(rows.address | stride) | rows.bytes | end;
            end += static_cast<std::uint32_t>(rows.count * rows.bytes);
        };
        if (errand.address != 0) {
            add({errand.address + static_cast<std::intptr_t>(from), 0, 1, size});
        } else {
            errand.walk(from, size, add);
        }
        launch();
        return piece;
    }

    /// The stream reads the list at some later time, so it gets a copy that stays until it has.
    void send_strips() {
        check(cudaEventSynchronize(sent_.get()), "send a view's layout");
        std::copy(strips_.begin(), strips_.end(), outgoing_.get());
        check(cudaMemcpyAsync(table_.get(), outgoing_.get(), strips_.size() * sizeof(Strip),
                              cudaMemcpyHostToDevice, stream_),
              "send a view's layout");
        check(cudaEventRecord(sent_.get(), stream_), "send a view's layout");
    }

    void start_download(const std::byte* values, std::size_t size, const Slot& slot) {
        check(cudaEventRecord(ready_.get(), stream_), "work on the stream");
        check(cudaStreamWaitEvent(downloads_.get(), ready_.get(), 0), "wait for the stream");
        check(cudaMemcpyAsync(slot.pinned.get(), values, size, cudaMemcpyDefault, downloads_.get()),
              "copy the values to the host");
        check(cudaEventRecord(slot.arrived.get(), downloads_.get()), "copy the values to the host");
    }

    void hand_over(const Errand& errand, std::size_t from) {
        const Slot& slot = slot_for(from);
        check(cudaEventSynchronize(slot.arrived.get()), "copy the values to the host");
        errand.arrive(slot.pinned.get(), std::min(piece_bytes, errand.bytes - from));
    }

    [[nodiscard]] Tallies tallies(const Numbers& numbers, std::size_t bytes) const {
        constexpr auto top = static_cast<unsigned long long>(INT64_MAX);
        Tallies result;
        for (std::size_t part = 0; part < numbers.parts; ++part) {
            const Sums& sums = results_.get()[part];
            result.at(part).add({static_cast<Key>(top - sums.depth), static_cast<Key>(sums.height - top - 1),
                                 bytes / numbers.cell_bytes() - sums.left_out, sums.nans});
        }
        return result;
    }

    int device_;
    int multiprocessors_ = 0;
    cudaStream_t stream_ = nullptr;  ///< the errand's
    Stream downloads_ = new_stream();
    Event ready_ = new_event();
    std::array<Slot, 2> slots_;
    Owned<Sums> sums_ = device_array<Sums>(2);
    Owned<Sums> results_ = pinned_array<Sums>(2);
    Owned<Strip> table_ = device_array<Strip>(most_strips);
    Owned<Strip> outgoing_ = pinned_array<Strip>(most_strips);
    Event sent_ = new_event();
    std::vector<Strip> strips_;
};

}  // namespace

std::unique_ptr<Device> open_cuda_device(int device) {
    const CurrentDevice current(device);
    return std::make_unique<CudaDevice>(device);
}

}  // namespace slabio::stats
