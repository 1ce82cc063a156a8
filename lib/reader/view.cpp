#include "reader/view.hpp"

#include <utility>

#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "stats/scan.hpp"

namespace slabio::detail {
namespace {

/// Adds or drops the dimension of the two parts.
Box with_dimensions(Box box, std::size_t dimensions) {
    if (box.start.size() < dimensions) {
        box.start.push_back(0);
        box.count.push_back(2);
    } else if (box.start.size() > dimensions) {
        box.start.pop_back();
        box.count.pop_back();
    }
    return box;
}

}  // namespace

View::View(const VariableDefinition& stored, Type type)
    : stored_(stored), seen_{stored.name, type, stored.shape} {
    if (is_complex(stored.type) && type == part_type(stored.type)) {
        seen_.shape.push_back(2);
    } else if (spells_out_complex(stored) && type == complex_of(stored.type)) {
        seen_.shape.pop_back();
    } else {
        check_same(stored, seen_);
    }
}

Box View::to_stored(const Box& box) const {
    return with_dimensions(box, stored_.shape.size());
}

std::optional<Box> View::to_seen(const Box& box) const {
    const std::size_t dimensions = seen_.shape.size();
    if (box.count.size() > dimensions && box.count[dimensions] != 2) {
        return std::nullopt;
    }
    return with_dimensions(box, dimensions);
}

Shape View::to_seen(const Shape& chunks) const {
    return with_dimensions(whole(chunks), seen_.shape.size()).count;
}

Statistics View::to_seen(Statistics stats) const {
    if (is_complex(stored_.type) && !is_complex(seen_.type)) {
        merge(stats.real, std::exchange(stats.imag, {}));
    } else if (is_complex(seen_.type) && !is_complex(stored_.type)) {
        return {StatsQuality::absent, "written as real numbers, so its two parts were not told apart"};
    }
    return stats;
}

bool View::splits_cells(const Box& box) const {
    const std::size_t dimensions = stored_.shape.size();
    return box.count.size() > dimensions && box.count[dimensions] == 1;
}

}  // namespace slabio::detail
