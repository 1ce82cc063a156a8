#include "progress/plan.hpp"

#include <algorithm>

namespace slabio::detail {

bool Plan::Before::operator()(const Place& a, const Place& b) const {
    if (a.first != b.first) {
        return a.first < b.first;
    }
    const bool same_start = a.second.start == b.second.start;
    const Shape& x = same_start ? a.second.count : a.second.start;
    const Shape& y = same_start ? b.second.count : b.second.start;
    return std::lexicographical_compare(x.begin(), x.end(), y.begin(), y.end());
}

void Plan::add(std::size_t variable, const Box& box, Block block) {
    take(variable, box);
    buffered_bytes_ += block.buffered_bytes;
    blocks_.emplace(Place(variable, box), std::move(block));
}

std::optional<Plan::Block> Plan::take(std::size_t variable, const Box& box) {
    auto node = blocks_.extract(Place(variable, box));
    if (node.empty()) {
        return std::nullopt;
    }
    buffered_bytes_ -= node.mapped().buffered_bytes;
    return std::move(node.mapped());
}

void Plan::follow(std::vector<Stop> stops) {
    stops_ = std::move(stops);
    next_stop_ = puts_ = collective_reached_ = collective_made_ = 0;
    collective_stops_ = static_cast<std::size_t>(std::count_if(
        stops_.begin(), stops_.end(), [](const Stop& stop) { return stop.kind != Stop::Kind::independent; }));
}

std::optional<Stop::Kind> Plan::advance() {
    ++puts_;
    if (next_stop_ == stops_.size() || stops_[next_stop_].after_blocks > puts_) {
        return std::nullopt;
    }
    const Stop::Kind kind = stops_[next_stop_++].kind;
    if (kind == Stop::Kind::independent || ++collective_reached_ > collective_made_) {
        return kind;
    }
    // This one was served early, inside another collective call, and so covered fewer blocks than it should.
    return kind == Stop::Kind::collective ? std::optional(Stop::Kind::independent) : std::nullopt;
}

}  // namespace slabio::detail
