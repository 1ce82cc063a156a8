#include "formats/quick_deflate.hpp"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

/// As far as deflate looks back.
constexpr std::size_t stretch_bytes = 32768;

/// Whether a sample of the stretch from `start` on has all values about equally often, and nothing repeats.
bool is_noise(ByteSpan bytes, std::size_t start) {
    constexpr std::size_t samples = 1024;
    constexpr std::size_t stride = 31;
    constexpr std::size_t probe_bytes = 16;
    if (start + stretch_bytes > bytes.size()) {
        return false;
    }
    const std::byte* stretch = &bytes[start];
    std::array<std::uint16_t, 256> counts{};
    std::size_t equal_pairs = 0;
    std::size_t equal_neighbours = 0;
    for (const std::byte* sample = stretch; sample < stretch + samples * stride; sample += stride) {
        equal_pairs += counts[static_cast<std::size_t>(*sample)]++;
        equal_neighbours += sample[0] == sample[1] || sample[0] == sample[2] ? 1U : 0U;
    }
    // Noise has 2046 ± 45 and 8 ± 3. Within these bounds, Huffman's codes would save 2% at most.
    return equal_pairs < 2300 && equal_neighbours < 30 &&
           ::memmem(stretch, stretch_bytes - 1, stretch + stretch_bytes - probe_bytes, probe_bytes) ==
               nullptr;
}

/// Blocks of a deflate stream, each of which ends on a whole byte.
class DeflateBlocks {
public:
    explicit DeflateBlocks(std::span<std::byte> room) : room_(room) {}

    /// 0 if they did not fit.
    [[nodiscard]] std::size_t size() const { return fits_ ? size_ : 0; }

    void add(ByteSpan bytes) {
        if ((fits_ = fits_ && bytes.size() <= room_.size() - size_)) {
            std::ranges::copy(bytes, room_.data() + std::exchange(size_, size_ + bytes.size()));
        }
    }
    void add(std::initializer_list<std::size_t> lowest_bytes) {
        for (const std::size_t each : lowest_bytes) {
            const auto byte = static_cast<std::byte>(each);
            add(ByteSpan(&byte, 1));
        }
    }

    void store(ByteSpan bytes, bool is_last) {
        add({is_last ? 1U : 0U, bytes.size(), bytes.size() >> 8U, ~bytes.size(), ~bytes.size() >> 8U});
        add(bytes);
    }

    void compress(ByteSpan bytes) {
        if (bytes.empty() || !fits_) {
            return;
        }
        isal_deflate_stateless_init(stream_.get());
        stream_->level = 1;
        stream_->level_buf = reinterpret_cast<std::uint8_t*>(tables_.get());
        stream_->level_buf_size = ISAL_DEF_LVL1_DEFAULT;
        stream_->flush = FULL_FLUSH;
        // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads them
        stream_->next_in = reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(bytes.data()));
        stream_->avail_in = static_cast<std::uint32_t>(bytes.size());
        stream_->next_out = reinterpret_cast<std::uint8_t*>(room_.data() + size_);
        stream_->avail_out = static_cast<std::uint32_t>(room_.size() - size_);
        fits_ = isal_deflate_stateless(stream_.get()) == COMP_OK;
        size_ += stream_->total_out;
    }

private:
    std::span<std::byte> room_;
    std::size_t size_ = 0;
    bool fits_ = true;
    std::unique_ptr<isal_zstream> stream_ = std::make_unique<isal_zstream>();
    AlignedBytes tables_ = aligned_bytes(ISAL_DEF_LVL1_DEFAULT);
};

}  // namespace

std::size_t deflate_quickly(ByteSpan bytes, std::span<std::byte> room) {
    DeflateBlocks blocks(room);
    blocks.add({0x78, 0x01});  // RFC 1950: deflate with a window of 32 KiB, at its fastest
    std::size_t done = 0;
    for (std::size_t start = 0; start < bytes.size(); start += stretch_bytes) {
        if (is_noise(bytes, start)) {
            blocks.compress(bytes.subspan(done, start - done));
            blocks.store(bytes.subspan(start, stretch_bytes), false);
            done = start + stretch_bytes;
        }
    }
    blocks.compress(bytes.subspan(done));
    blocks.store({}, true);
    const std::size_t sum = libdeflate_adler32(1, bytes.data(), bytes.size());
    blocks.add({sum >> 24U, sum >> 16U, sum >> 8U, sum});
    return blocks.size();
}

}  // namespace slabio::detail
