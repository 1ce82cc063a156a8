#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "exchange/fragment.hpp"

namespace slabio::detail {

/// Fragments that wait to be written, in memory of bounded size. It also lends that memory, so that values
/// can be made where they will wait.
class FragmentBuffer {
public:
    explicit FragmentBuffer(std::size_t capacity) : memory_(capacity) {}

    [[nodiscard]] std::size_t capacity() const { return memory_.capacity(); }
    [[nodiscard]] std::size_t free_bytes() const;
    [[nodiscard]] bool empty() const { return parcels_.empty(); }
    [[nodiscard]] bool holds_part_of(const Fragment& fragment) const {
        return tiles_.contains({fragment.variable, fragment.tile});
    }
    /// How many parcels have been added so far.
    [[nodiscard]] std::size_t position() const { return taken_ + parcels_.size(); }
    [[nodiscard]] bool has_any_before(std::size_t position) const { return !empty() && taken_ < position; }

    /// Whether there is room to keep track of one more parcel, and for `bytes` beside it.
    [[nodiscard]] bool has_room_for(std::size_t bytes) const;
    /// Room for at least one byte, which nothing else gets while the result lives; null if there is none.
    [[nodiscard]] SharedBytes take_room(std::size_t bytes, std::size_t alignment = 1);
    [[nodiscard]] bool has_lent(const std::byte* memory) const { return memory_.holds(memory); }

    /// The parcel's values are in such room.
    void add(Parcel parcel);
    /// Removes the parcels before a position, and gives them in the file's order.
    std::vector<Parcel> take(std::size_t position = SIZE_MAX);

private:
    Arena memory_;
    std::deque<Parcel> parcels_;
    std::size_t taken_ = 0;
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> tiles_;  ///< how many parcels each has
};

}  // namespace slabio::detail
