#pragma once

#include <cstdint>
#include <memory>

#include "support/bytes.hpp"

namespace slabio::detail {

/// XXH3, 64 bits.
std::uint64_t checksum(ByteSpan bytes, std::uint64_t seed = 0);

/// The same, of bytes that come in parts.
class RunningChecksum {
public:
    RunningChecksum();

    void reset();
    void add(ByteSpan bytes);
    [[nodiscard]] std::uint64_t value() const;

private:
    std::shared_ptr<void> state_;
};

}  // namespace slabio::detail
