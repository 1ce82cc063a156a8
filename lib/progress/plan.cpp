#include "progress/plan.hpp"

#include <algorithm>

#include "support/bytes.hpp"

namespace slabio::detail {
namespace {

std::string key_of(std::size_t variable, const Box& box) {
    Encoder key;
    key.number(variable);
    key.box(box);
    return text_of(key.bytes());
}

}  // namespace

void Plan::add(std::size_t variable, const Box& box, Block block) {
    take(variable, box);
    largest_buffered_bytes_ = std::max(largest_buffered_bytes_, block.buffered_bytes);
    buffered_bytes_ += block.buffered_bytes;
    if (block.missing.size() == 1 && block.missing[0] == box) {
        block.missing = std::vector<Box>();
    }
    blocks_.emplace(key_of(variable, box), std::move(block));
}

std::optional<Plan::Block> Plan::find(std::size_t variable, const Region& region) const {
    const auto found =
        region.is_box() && !blocks_.empty() ? blocks_.find(key_of(variable, region.box)) : blocks_.end();
    if (found == blocks_.end()) {
        return std::nullopt;
    }
    const Block& block = found->second;
    return block.missing.empty() ? Block{{region.box}, block.buffered_bytes} : block;
}

bool Plan::take(std::size_t variable, const Box& box) {
    const auto node = blocks_.extract(key_of(variable, box));
    buffered_bytes_ -= node.empty() ? 0 : node.mapped().buffered_bytes;
    return !node.empty();
}

void Plan::for_each(const std::function<void(std::size_t, const Box&)>& visit) const {
    for (auto next = blocks_.begin(); next != blocks_.end();) {  // `visit` may take its box off the plan.
        Decoder key(bytes_of((next++)->first));
        const std::size_t variable = key.number();
        visit(variable, key.box());
    }
}

void Plan::drop_from_step(std::size_t variable, std::size_t step) {
    for_each([&](std::size_t own, const Box& box) {
        if (own == variable && end_of(box, 0) > step) {
            take(variable, box);
        }
    });
}

}  // namespace slabio::detail
