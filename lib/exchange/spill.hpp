#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "exchange/fragment.hpp"
#include "support/posix_file.hpp"

namespace slabio::detail {

/// Fragments that the buffer has no room for and that cannot be written alone. They wait in a file beside
/// the data, which has no name and so goes with its process.
class Spill {
public:
    explicit Spill(const PosixFile& data) : data_(data) {}

    [[nodiscard]] bool empty() const { return parcels_.empty(); }
    [[nodiscard]] bool holds_part_of(const Fragment& fragment) const {
        return std::ranges::any_of(parcels_,
                                   [&](const Parcel& each) { return each.fragment.in_tile_of(fragment); });
    }

    /// The parcel's values lie end to end.
    void add(const Parcel& parcel);
    /// Gives the parcels in the order in which they came. Their values last until `release`.
    std::vector<Parcel> take() { return std::exchange(parcels_, {}); }
    void read(const Parcel& parcel, std::byte* values) const;
    void release();

private:
    const PosixFile& data_;
    std::optional<PosixFile> file_;
    std::size_t size_ = 0;
    std::vector<Parcel> parcels_;
};

}  // namespace slabio::detail
