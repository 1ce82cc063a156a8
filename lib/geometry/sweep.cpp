#include "geometry/sweep.hpp"

#include <algorithm>

#include "geometry/boxes.hpp"

namespace slabio::detail {
namespace {

using Pointers = std::vector<const Box*>;

/// Cuts the frame into bands along one dimension wherever a box begins or ends, solves each band in the
/// remaining dimensions, and joins neighbouring bands that came out alike.
class Sweep {
public:
    Sweep(const Box& frame, bool keep_covered) : frame_(frame), keep_covered_(keep_covered) {}

    /// In the dimensions before `d` the result has the frame's extent.
    // NOLINTNEXTLINE(misc-no-recursion): once a dimension, so at most eight deep
    [[nodiscard]] std::vector<Box> solve(Pointers boxes, std::size_t d) const {
        if (boxes.empty() || d == frame_.start.size()) {
            return boxes.empty() != keep_covered_ ? std::vector{frame_} : std::vector<Box>{};
        }
        std::sort(boxes.begin(), boxes.end(), [d](auto* a, auto* b) { return a->start[d] < b->start[d]; });
        std::vector<Box> result;
        std::vector<Box> section;  // what the bands since `since` look like
        std::size_t since = frame_.start[d];
        const auto finish_section = [&](std::size_t until) {
            for (Box box : section) {
                box.start[d] = since;
                box.count[d] = until - since;
                result.push_back(box);
            }
        };

        Pointers active;
        auto next = boxes.begin();
        for (std::size_t at = since; at < end_of(frame_, d);) {
            std::erase_if(active, [&](auto* box) { return end_of(*box, d) <= at; });
            for (; next != boxes.end() && (*next)->start[d] <= at; ++next) {
                active.push_back(*next);
            }
            std::vector<Box> band = solve(active, d + 1);
            if (band != section) {
                finish_section(at);
                section = std::move(band);
                since = at;
            }
            at = next == boxes.end() ? end_of(frame_, d) : (*next)->start[d];
            for (const Box* box : active) {
                at = std::min(at, end_of(*box, d));
            }
        }
        finish_section(end_of(frame_, d));
        return result;
    }

private:
    Box frame_;
    bool keep_covered_;
};

std::vector<Box> sweep(const Box& frame, std::span<const Box> boxes, bool keep_covered) {
    if (frame.cells() == 0) {
        return {};
    }
    Pointers pointers;
    pointers.reserve(boxes.size());
    for (const Box& box : boxes) {
        pointers.push_back(&box);
    }
    return Sweep(frame, keep_covered).solve(std::move(pointers), 0);
}

}  // namespace

std::vector<Box> covered_by(const Box& frame, std::span<const Box> boxes) {
    return sweep(frame, boxes, true);
}

std::vector<Box> not_covered_by(const Box& frame, std::span<const Box> boxes) {
    return sweep(frame, boxes, false);
}

}  // namespace slabio::detail
