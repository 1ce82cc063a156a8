#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "exchange/fragment.hpp"
#include "support/posix_file.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// Copies of fragments that wait to be written, in memory of bounded size.
class FragmentBuffer {
public:
    explicit FragmentBuffer(std::size_t capacity);

    [[nodiscard]] bool empty() const { return parcels_.empty(); }
    [[nodiscard]] bool has_room_for(const Fragment& fragment) const;
    [[nodiscard]] bool holds_part_of(const Fragment& fragment) const {
        return tiles_.contains({fragment.variable, fragment.tile});
    }

    void add(const Parcel& parcel);
    /// Empties the buffer, and gives its parcels in the file's order. Their values last until the next `add`.
    std::vector<Parcel> take();

private:
    std::size_t capacity_;
    Scratch memory_;
    std::size_t used_ = 0;
    std::vector<Parcel> parcels_;
    std::set<std::pair<std::size_t, std::size_t>> tiles_;
};

/// Fragments that the buffer has no room for and that cannot be written alone. They wait in a file beside
/// the data, which has no name and so goes with its process.
class Spill {
public:
    explicit Spill(std::filesystem::path path) : path_(std::move(path)) {}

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
    std::filesystem::path path_;
    std::optional<PosixFile> file_;
    std::size_t size_ = 0;
    std::vector<Parcel> parcels_;
};

}  // namespace slabio::detail
