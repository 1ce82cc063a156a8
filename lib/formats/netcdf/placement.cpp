#include "formats/netcdf/placement.hpp"

#include <algorithm>

#include "geometry/boxes.hpp"

namespace slabio::detail {

Placement::Placement(NetcdfContents& file, std::size_t header_bytes)
    : header_bytes_(header_bytes), fixed_end_(header_bytes) {
    const auto dimensions = file.dimensions(file.root());
    std::vector<Place*> stepped;
    std::size_t stepped_count = 0;
    std::size_t unpadded_stride = 0;
    int id = 0;
    for (const auto& variable : file.variables(file.root())) {
        Place place{id++, variable.begin, 0, size_of(variable.type.value())};
        bool has_steps = false;
        for (const int number : variable.dimensions) {
            const auto& dimension = dimensions.at(static_cast<std::size_t>(number));
            place.bytes *= dimension.unlimited ? 1 : dimension.length;
            has_steps = has_steps || dimension.unlimited;
            steps_ = dimension.unlimited ? dimension.length : steps_;
        }
        const auto [kept, is_first] = places_.try_emplace(variable.name, place);
        if (has_steps) {
            steps_begin_ = std::min(steps_begin_.value_or(place.begin), place.begin);
            stride_ += round_up(place.bytes, 4);
            unpadded_stride = place.bytes;
            ++stepped_count;
            stepped.insert(stepped.end(), is_first ? 1 : 0, &kept->second);
        } else {
            fixed_end_ = std::max(fixed_end_, place.begin + place.bytes);
        }
        data_offset_ = std::min(data_offset_.value_or(place.begin), place.begin);
    }
    stride_ =
        stepped_count == 1 ? unpadded_stride : stride_;  // The format pads no step of a single variable.
    for (Place* place : stepped) {
        place->record_stride = stride_;
    }
}

std::size_t Placement::index_offset() const {
    return round_up(steps_begin_ ? *steps_begin_ + steps_ * stride_ : fixed_end_, 8);
}

std::size_t Placement::offset_of(const AnyVariable& variable, Shape cell) const {
    const Place& place = (*this)[variable.name];
    const std::size_t record = place.record_stride > 0 ? std::exchange(cell[0], 0) : 0;
    return place.begin + record * place.record_stride +
           offset_in(whole(variable.shape), cell) * size_of(variable.type);
}

std::size_t Placement::cells_within(const AnyVariable& variable, std::size_t bytes) const {
    const Place& place = (*this)[variable.name];
    const std::size_t there = bytes - std::min(bytes, place.begin);
    std::size_t cells = there / size_of(variable.type);
    if (place.record_stride > 0) {
        const std::size_t a_step = without_first(variable.shape).cells();
        cells = there / place.record_stride * a_step +
                std::min(a_step, there % place.record_stride / size_of(variable.type));
    }
    return std::min(cells, variable.shape.cells());
}

}  // namespace slabio::detail
