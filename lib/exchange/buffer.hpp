#pragma once

#include <cstddef>
#include <set>
#include <utility>
#include <vector>

#include "exchange/fragment.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// Fragments that wait to be written, in memory of bounded size.
class FragmentBuffer {
public:
    explicit FragmentBuffer(std::size_t capacity);

    [[nodiscard]] bool empty() const { return parcels_.empty(); }
    [[nodiscard]] bool has_room_for(const Fragment& fragment) const;
    [[nodiscard]] bool holds_part_of(std::size_t variable, std::size_t tile) const {
        return tiles_.contains({variable, tile});
    }

    /// Returns where the fragment's values are to be copied.
    std::byte* add(const Fragment& fragment);

    /// Empties the buffer, and gives its parcels in the file's order; those of one tile stay in the order in
    /// which they came. Their values last until the next `add`.
    std::vector<Parcel> take();

private:
    std::size_t capacity_;
    Scratch memory_;
    std::size_t used_ = 0;
    std::vector<Parcel> parcels_;
    std::set<std::pair<std::size_t, std::size_t>> tiles_;
};

}  // namespace slabio::detail
