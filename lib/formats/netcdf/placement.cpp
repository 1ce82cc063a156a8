#include "formats/netcdf/placement.hpp"

#include <pnetcdf.h>

#include <algorithm>

#include "geometry/boxes.hpp"

namespace slabio::detail {
namespace {

template <class Inquire>
std::size_t inquired(Inquire inquire) {
    MPI_Offset value = 0;
    check_pnetcdf(inquire(&value));
    return static_cast<std::size_t>(value);
}

}  // namespace

Placement::Placement(Pnetcdf& file)
    : header_bytes_(inquired([&](auto* size) { return ncmpi_inq_header_size(file.root(), size); })),
      fixed_end_(header_bytes_),
      stride_(inquired([&](auto* size) { return ncmpi_inq_recsize(file.root(), size); })) {
    const int id = file.root();
    const auto dimensions = file.dimensions(id);
    for (const auto& variable : file.variables(id)) {
        Place place{static_cast<int>(places_.size()), 0, 0};
        place.begin = inquired([&](auto* offset) { return ncmpi_inq_varoffset(id, place.id, offset); });
        std::size_t bytes = size_of(variable.type.value());
        for (const int number : variable.dimensions) {
            const auto& dimension = dimensions.at(static_cast<std::size_t>(number));
            bytes *= dimension.unlimited ? 1 : dimension.length;
            place.record_stride += dimension.unlimited ? stride_ : 0;
            steps_ = dimension.unlimited ? dimension.length : steps_;
        }
        if (place.record_stride > 0) {
            steps_begin_ = std::min(steps_begin_.value_or(place.begin), place.begin);
        } else {
            fixed_end_ = std::max(fixed_end_, place.begin + bytes);
        }
        data_offset_ = std::min(data_offset_.value_or(place.begin), place.begin);
        place.bytes = bytes;
        places_[variable.name] = place;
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
