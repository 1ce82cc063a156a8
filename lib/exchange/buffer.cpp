#include "exchange/buffer.hpp"

#include <algorithm>

#include "exchange/decisions.hpp"

namespace slabio::detail {
namespace {

/// Keeps the list of fragments for one aggregator within an MPI message.
constexpr std::size_t fragments_limit = gibibyte / sizeof(Fragment);

}  // namespace

std::size_t FragmentBuffer::free_bytes() const {
    return capacity() - std::min(capacity(), memory_.used() + parcels_.size() * fragment_overhead);
}

bool FragmentBuffer::has_room_for(std::size_t bytes) const {
    return bytes + fragment_overhead <= free_bytes() && parcels_.size() < fragments_limit;
}

SharedBytes FragmentBuffer::take_room(std::size_t bytes, std::size_t alignment) {
    return has_room_for(bytes) ? memory_.take(bytes, alignment) : nullptr;
}

void FragmentBuffer::add(Parcel parcel) {
    ++tiles_[{parcel.fragment.variable, parcel.fragment.tile}];
    parcel.passage = nullptr;
    parcels_.push_back(std::move(parcel));
}

std::vector<Parcel> FragmentBuffer::take(std::size_t position) {
    std::vector<Parcel> taken;
    taken.reserve(std::min(parcels_.size(), position - std::min(position, taken_)));
    for (; has_any_before(position); ++taken_, parcels_.pop_front()) {
        const Fragment& fragment = taken.emplace_back(std::move(parcels_.front())).fragment;
        if (const auto tile = tiles_.find({fragment.variable, fragment.tile}); --tile->second == 0) {
            tiles_.erase(tile);
        }
    }
    sort_by_tile(taken);
    return taken;
}

}  // namespace slabio::detail
