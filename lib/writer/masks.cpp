#include "writer/masks.hpp"

#include <algorithm>
#include <tuple>

#include "geometry/cells.hpp"
#include "geometry/mask.hpp"

namespace slabio::detail {

Masks::Masks(DataPath& path, const VariableTable& variables) : path_(path), variables_(variables) {
    for (std::size_t number = 0; number < variables.size(); ++number) {
        if (variables[number].masked) {
            add(number, false);
        }
    }
}

void Masks::add(std::size_t variable, bool is_new) {
    const std::optional<std::size_t>& axis = variables_[variable].axis;
    const std::size_t inherited = axis && !is_new ? variables_.axes()[*axis].inherited : 0;
    masked_.push_back({variable, inherited});
    if (axis) {
        path_.recorder.watch_rows(variable, inherited);
    }
    any_has_steps_ = any_has_steps_ || variables_[variable].has_steps;
}

void Masks::rewind(std::size_t step) {
    for (Masked& each : masked_) {
        if (variables_[each.variable].has_steps) {
            each.first_open = std::min(each.first_open, step);
        }
    }
}

void Masks::forget_puts() {
    for (const Masked& each : masked_) {
        if (variables_[each.variable].axis) {
            std::ignore = path_.recorder.take_touched(each.variable);
        }
    }
}

Region Masks::as_one(const Box& frame, const std::vector<Region>& holes) {
    Region region = holes[0];
    if (holes.size() > 1) {
        Mask mask(frame);
        for (const Region& hole : holes) {
            mask.add(hole);
        }
        std::vector<Run> runs;
        mask.for_each_run([&](const Run& run) { runs.push_back(run); });
        region = region_of(frame, std::move(runs));
    }
    if (region.pattern) {
        if (constexpr std::size_t most_patterns = 4096; patterns_.size() == most_patterns) {
            patterns_.clear();
        }
        region.pattern = patterns_.try_emplace(region.pattern->id, region.pattern).first->second;
    }
    return region;
}

void Masks::put_holes(std::size_t variable, const Box& box, const Planned& planned) {
    const auto to_do = planned.find(variable);
    const OpenVariable& open = variables_[variable];
    const Bytes& fill = open.fill_value.bytes();
    path_.layout(variable).tiling.for_each_fragment(box, [&](std::size_t tile, const Box&, const Box& part) {
        if (path_.owner_of(variable, tile) != static_cast<int>(path_.seat.rank)) {
            return;
        }
        std::vector<Region> holes = path_.recorder.known(variable).holes_in({part});
        if (to_do != planned.end()) {
            for (const Region& hole : std::exchange(holes, {})) {
                std::ranges::move(to_do->second.holes_in(hole), std::back_inserter(holes));
            }
        }
        if (holes.empty()) {
            return;
        }
        const Region region = as_one(part, holes);
        const std::size_t bytes = region.cells() * size_of(open.type);
        std::byte* values = values_.get(bytes);
        repeat(fill.data(), fill.size(), values, bytes);
        path_.put({variable, region, memory_at(values, bytes), open.type});
    });
}

void Masks::put_holes(bool is_the_end, const Planned& planned) {
    for (auto& [number, first_open] : masked_) {
        const OpenVariable& variable = variables_[number];
        if (!is_the_end && !variable.has_steps) {
            continue;
        }
        if (!variable.axis) {
            put_holes(number, whole(variable.shape), planned);
            continue;
        }
        for (const Box& rows : path_.recorder.take_touched(number)) {
            if (const std::size_t end = std::min(end_of(rows, 0), first_open); rows.start[0] < end) {
                put_holes(number, steps_of(variable.shape, rows.start[0], end - rows.start[0]), planned);
            }
        }
        put_holes(number, steps_of(variable.shape, first_open, variable.shape[0] - first_open), planned);
        first_open = variable.shape[0];
    }
}

}  // namespace slabio::detail
