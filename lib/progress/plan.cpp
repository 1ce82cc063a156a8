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
    take({variable, box});
    buffered_bytes_ += block.buffered_bytes;
    blocks_.emplace(Place(variable, box), std::move(block));
}

const Plan::Block* Plan::find(std::size_t variable, const Region& region) const {
    const auto found = region.is_box() ? blocks_.find(Place(variable, region.box)) : blocks_.end();
    return found == blocks_.end() ? nullptr : &found->second;
}

bool Plan::take(const Place& place) {
    const auto node = blocks_.extract(place);
    buffered_bytes_ -= node.empty() ? 0 : node.mapped().buffered_bytes;
    return !node.empty();
}

void Plan::drop_from_step(std::size_t variable, std::size_t step) {
    for (auto next = blocks_.begin(); next != blocks_.end();) {
        const Place place = (next++)->first;
        if (place.first == variable && end_of(place.second, 0) > step) {
            take(place);
        }
    }
}

void Plan::follow(std::vector<Stop> stops) {
    stops_ = std::move(stops);
    next_stop_ = puts_ = collective_reached_ = collective_made_ = checkpoints_reached_ = 0;
    collective_stops_ = static_cast<std::size_t>(std::count_if(
        stops_.begin(), stops_.end(), [](const Stop& stop) { return stop.kind != Stop::Kind::independent; }));
}

std::size_t Plan::checkpoints() const {
    return stops_.size() -
           static_cast<std::size_t>(std::ranges::count(stops_, Stop::Kind::exchange, &Stop::kind));
}

std::optional<Stop::Kind> Plan::advance(std::size_t variable, const Box& box) {
    puts_ += take({variable, box}) ? 1U : 0U;
    if (next_stop_ == stops_.size() || stops_[next_stop_].after_blocks > puts_) {
        return std::nullopt;
    }
    const Stop::Kind kind = stops_[next_stop_++].kind;
    checkpoints_reached_ += kind == Stop::Kind::exchange ? 0 : 1;
    if (kind == Stop::Kind::independent || ++collective_reached_ > collective_made_) {
        return kind;
    }
    // This one was served early, inside another collective call, and so covered fewer blocks than it should.
    return kind == Stop::Kind::collective ? std::optional(Stop::Kind::independent) : std::nullopt;
}

}  // namespace slabio::detail
