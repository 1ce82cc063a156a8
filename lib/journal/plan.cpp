#include "journal/plan.hpp"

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
    blocks_[key_of(variable, box)] = block.size() == 1 && block[0] == box ? Block() : std::move(block);
}

std::optional<Plan::Block> Plan::find(std::size_t variable, const Region& region) const {
    const auto found =
        region.is_box() && !blocks_.empty() ? blocks_.find(key_of(variable, region.box)) : blocks_.end();
    if (found == blocks_.end()) {
        return std::nullopt;
    }
    return found->second.empty() ? Block{region.box} : found->second;
}

bool Plan::take(std::size_t variable, const Box& box) {
    return blocks_.erase(key_of(variable, box)) > 0;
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
