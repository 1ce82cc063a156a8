#include "cli/tune/payload.hpp"

#include <cstdint>
#include <cstring>

#include "geometry/cells.hpp"

namespace slabio::cli::tuning {
namespace {

/// So many blocks in a row start at different places. It is a prime.
constexpr std::size_t starts = 65521;

/// From 1 to 100: no NaN and no fill value, for which the statistics would take a slower path.
template <class Part>
void fill_with(detail::Bytes& bytes) {
    std::uint64_t state = 1;
    for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(Part)) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        const auto value = static_cast<Part>(1 + static_cast<double>(state >> 32U) * (99 / 0x1p32));
        std::memcpy(&bytes[offset], &value, sizeof value);
    }
}

}  // namespace

void Payload::prepare(const Workload& sample) {
    for (const Array& array : sample.arrays) {
        detail::Bytes& list = lists_[array.type];
        const std::size_t bytes = (array.block.cells() + starts) * size_of(array.type);
        if (list.size() >= bytes) {
            continue;
        }
        list.resize(bytes);
        if (part_type(array.type) == Type::float32) {
            fill_with<float>(list);
        } else if (part_type(array.type) == Type::float64) {
            fill_with<double>(list);
        } else {
            fill_with<std::uint8_t>(list);
        }
    }
}

detail::ByteSpan Payload::of(std::size_t block, const Array& array, const Box& box,
                             detail::Bytes& room) const {
    const std::size_t cell_bytes = size_of(array.type);
    if (like_ == nullptr) {
        constexpr std::size_t leap = 7919;
        return detail::ByteSpan(lists_.at(array.type))
            .subspan(block * leap % starts * cell_bytes, box.cells() * cell_bytes);
    }
    const AnyVariable variable = like_->variable(array.name, array.type);
    room.assign(box.cells() * cell_bytes, {});  // where the file has none
    detail::Bytes values;
    for (const Box& part : variable.shape.cells() > 0 ? like_->written(variable, box) : std::vector<Box>()) {
        values.resize(part.cells() * cell_bytes);
        like_->get(variable, part, array.type, values.data(), part.cells());
        detail::copy_cells({values.data(), part, cell_bytes}, {room.data(), box, cell_bytes}, part);
    }
    return room;
}

}  // namespace slabio::cli::tuning
