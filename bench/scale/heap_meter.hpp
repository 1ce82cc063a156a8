#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace slabio::bench {

/// Counts what `new` and `delete` take and give back for one simulated rank.
class HeapMeter {
public:
    /// While it lives, this thread's allocations count for `meter`, or with null for nobody.
    class Use {
    public:
        explicit Use(HeapMeter* meter);
        ~Use();
        Use(const Use&) = delete;
        Use& operator=(const Use&) = delete;

    private:
        HeapMeter* outer_;
    };

    void add(std::int64_t bytes) { peak_ = std::max(peak_, now_ += bytes); }
    [[nodiscard]] std::size_t peak() const { return static_cast<std::size_t>(peak_); }

private:
    std::int64_t now_ = 0;
    std::int64_t peak_ = 0;
};

}  // namespace slabio::bench
