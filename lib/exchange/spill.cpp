#include "exchange/spill.hpp"

#include "support/fail.hpp"

namespace slabio::detail {

void Spill::add(const Parcel& parcel) {
    if (!file_) {
        file_.emplace(PosixFile::nameless_beside(data_));
    }
    file_->write(size_, {contiguous(parcel.memory), parcel.fragment.bytes});
    parcels_.push_back({parcel.fragment, parcel.pattern, {}, size_});
    size_ += parcel.fragment.bytes;
}

void Spill::read(const Parcel& parcel, std::byte* values) const {
    if (file_->read(parcel.spilled_at, {values, parcel.fragment.bytes}) != parcel.fragment.bytes) {
        fail(ErrorCode::io, "the scratch file {} is cut short", file_->path().string());
    }
}

void Spill::release() {
    file_.reset();
    size_ = 0;
}

}  // namespace slabio::detail
