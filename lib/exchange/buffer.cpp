#include "exchange/buffer.hpp"

#include <algorithm>

#include "exchange/decisions.hpp"

namespace slabio::detail {
namespace {

/// Keeps the list of fragments for one aggregator within an MPI message.
constexpr std::size_t fragments_limit = gibibyte / sizeof(Fragment);

}  // namespace

FragmentBuffer::FragmentBuffer(std::size_t capacity) : capacity_(capacity) {
    memory_.get(capacity_);  // If there is not that much, better to hear of it before anything is computed.
}

bool FragmentBuffer::has_room_for(const Fragment& fragment) const {
    return used_ + fragment.bytes + (parcels_.size() + 1) * fragment_overhead <= capacity_ &&
           parcels_.size() < fragments_limit;
}

std::byte* FragmentBuffer::add(const Fragment& fragment) {
    std::byte* values = memory_.get(capacity_) + used_;
    tiles_.emplace(fragment.variable, fragment.tile);
    parcels_.push_back({fragment, values});
    used_ += fragment.bytes;
    return values;
}

std::vector<Parcel> FragmentBuffer::take() {
    std::stable_sort(parcels_.begin(), parcels_.end(),
                     [](const Parcel& a, const Parcel& b) { return a.fragment.in_tile_before(b.fragment); });
    used_ = 0;
    tiles_.clear();
    return std::exchange(parcels_, {});
}

}  // namespace slabio::detail
