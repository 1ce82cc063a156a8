#include "support/spool.hpp"

#include "support/arithmetic.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t most_bytes_in_memory = 4 * mebibyte;

}  // namespace

Spool::Spool(std::vector<Bytes> parts) {
    for (Bytes& part : parts) {
        add(std::move(part));
    }
}

void Spool::add(Bytes part) {
    if (!make_scratch_ || bytes_in_memory_ + part.size() <= most_bytes_in_memory) {
        bytes_in_memory_ += part.size();
        parts_.push_back({part.size(), std::move(part)});
        return;
    }
    if (!scratch_) {
        scratch_ = std::make_shared<ScratchFile>(ScratchFile{make_scratch_()});
    }
    scratch_->file.write(scratch_->size, part);
    parts_.push_back({part.size(), {}, scratch_, scratch_->size});
    scratch_->size += part.size();
}

void Spool::add(Spool others) {
    for (Part& part : others.parts_) {
        part.scratch ? parts_.push_back(std::move(part)) : add(std::move(part.bytes));
    }
}

void Spool::keep_only(const std::function<bool(std::size_t)>& stays) {
    std::size_t number = 0;
    for (Part& part : std::exchange(parts_, {})) {
        if (stays(number++)) {
            parts_.push_back(std::move(part));
        }
    }
}

Bytes Spool::operator[](std::size_t number) const {
    const Part& part = parts_[number];
    if (!part.scratch) {
        return part.bytes;
    }
    Bytes bytes = part.scratch->file.read(part.offset, part.size);
    if (bytes.size() < part.size) {
        fail(ErrorCode::io, "the scratch file {} is cut short", part.scratch->file.path().string());
    }
    return bytes;
}

void Spool::for_each(const std::function<void(ByteSpan)>& visit) const {
    for (std::size_t number = 0; number < size(); ++number) {
        parts_[number].scratch ? visit((*this)[number]) : visit(parts_[number].bytes);
    }
}

std::vector<Bytes> Spool::take() && {
    std::vector<Bytes> all;
    for (std::size_t number = 0; number < size(); ++number) {
        all.push_back(parts_[number].scratch ? (*this)[number] : std::move(parts_[number].bytes));
    }
    return all;
}

}  // namespace slabio::detail
