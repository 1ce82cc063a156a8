#include "exchange/buffer.hpp"

#include "exchange/decisions.hpp"
#include "support/fail.hpp"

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

void FragmentBuffer::add(const Parcel& parcel) {
    const Fragment& fragment = parcel.fragment;
    std::byte* values = memory_.get(capacity_) + used_;
    gather(parcel.memory, values);
    tiles_.emplace(fragment.variable, fragment.tile);
    parcels_.push_back({fragment, parcel.pattern, memory_at(values, fragment.bytes)});
    used_ += fragment.bytes;
}

std::vector<Parcel> FragmentBuffer::take() {
    sort_by_tile(parcels_);
    used_ = 0;
    tiles_.clear();
    return std::exchange(parcels_, {});
}

void Spill::add(const Parcel& parcel) {
    if (!file_) {
        file_.emplace(PosixFile::nameless(path_));
    }
    file_->write(size_, {contiguous(parcel.memory), parcel.fragment.bytes});
    parcels_.push_back({parcel.fragment, parcel.pattern, {}, size_});
    size_ += parcel.fragment.bytes;
}

void Spill::read(const Parcel& parcel, std::byte* values) const {
    if (file_->read(parcel.spilled_at, {values, parcel.fragment.bytes}) != parcel.fragment.bytes) {
        fail(ErrorCode::io, "the scratch file {} is cut short", path_.string());
    }
}

void Spill::release() {
    file_.reset();
    size_ = 0;
}

}  // namespace slabio::detail
