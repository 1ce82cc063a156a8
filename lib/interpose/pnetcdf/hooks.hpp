#pragma once

#include "interpose/pnetcdf/buffers.hpp"

namespace slabio::interpose::pnetcdf {

struct Inquiry {
    int ncid = -1;
    std::optional<Variable> variable{};
};

/// The last call of ncmpi_inq_var, other than NetCDF-C's, about a variable of a file that slabio serves.
Inquiry& last_inquiry();

}  // namespace slabio::interpose::pnetcdf
