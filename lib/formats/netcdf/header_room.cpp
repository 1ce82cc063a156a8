#include "formats/netcdf/header_room.hpp"

#include <pnetcdf.h>
#include <algorithm>

#include "formats/libraries.hpp"
#include "formats/netcdf/cdf5_marks.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

// These sizes are CDF-5's. The older classic formats need less.

std::size_t name_bytes(const std::string& name) {
    return 8 + round_up(name.size(), 4);
}

std::size_t header_bytes_of(const std::string& name, const AttributeValue& value) {
    return name_bytes(name) + 12 +
           round_up(value.is_string_list() ? value.text().size() : value.bytes().size(), 4);
}

std::size_t header_bytes_of(const VariableDefinition& variable) {
    std::size_t bytes = name_bytes(variable.name) + 8 * variable.dimensions.size() + 40;
    if (is_complex(variable.type)) {
        bytes += name_bytes(complex_dimension) + 16;
    }
    for (const auto& [name, value] : variable.attributes) {
        bytes += header_bytes_of(name, value);
    }
    return bytes;
}

/// PnetCDF takes a variable that it has placed for filled, and refuses it a `_FillValue` by that name.
void set_attribute(Pnetcdf& file, int variable, const Attribute& attribute) {
    const int root = file.root();
    if (attribute.name != fill_attribute) {
        file.put_attribute(root, variable, attribute.name, attribute.value);
        return;
    }
    file.put_attribute(root, variable, "_slabio_fill", attribute.value);
    if (const int status = ncmpi_del_att(root, variable, fill_attribute); status != NC_ENOTATT) {
        check_pnetcdf(status);
    }
    check_pnetcdf(ncmpi_rename_att(root, variable, "_slabio_fill", fill_attribute));
}

}  // namespace

void end_first_definitions(Pnetcdf& file, const Blueprint& blueprint, const Hints& hints) {
    const auto boundary = static_cast<MPI_Offset>(alignment_for(hints).boundary);
    const std::size_t room = blueprint.header_room +
                             blueprint.parts.variables.size() * range_attribute_bytes +
                             cdf5_writers_mark.size();
    check_pnetcdf(ncmpi__enddef(file.root(), static_cast<MPI_Offset>(room), boundary, 0, boundary),
                  ErrorCode::unsupported);
}

std::size_t header_bytes_for(Pnetcdf& file, const Placement& placement, const SchemaParts& parts) {
    std::size_t sum = 0;
    for (const AttributeChange& each : parts.attributes) {
        const int id = each.of_variable ? placement[each.owner].id : NetcdfContents::global;
        const std::string& name = each.attribute.name;
        const std::size_t bytes = header_bytes_of(name, each.attribute.value);
        const bool is_there = file.has_attribute(id, name);
        sum += bytes -
               std::min(bytes, is_there ? header_bytes_of(name, file.attribute(file.root(), id, name)) : 0);
    }
    for (const Dimension& dimension : parts.dimensions) {
        sum += name_bytes(dimension.name) + 8;
    }
    for (const VariableDefinition& variable : parts.variables) {
        sum += header_bytes_of(variable);
    }
    return sum;
}

void define_late(Pnetcdf& file, const Placement& placement, const Blueprint& blueprint, const Hints& hints) {
    check_pnetcdf(ncmpi_redef(file.root()));
    define_netcdf(file, blueprint, file.dimensions(file.root()));
    for (const auto& [owner, of_variable, attribute] : blueprint.parts.attributes) {
        set_attribute(file, of_variable ? placement[owner].id : NC_GLOBAL, attribute);
    }
    if (!blueprint.label.empty()) {
        file.put_attribute(file.root(), NC_GLOBAL, label_attribute, blueprint.label);
    }
    placement.places().empty()
        ? end_first_definitions(file, blueprint, hints)
        : check_pnetcdf(ncmpi__enddef(file.root(), 0, 4, 0, 4), ErrorCode::unsupported);
}

}  // namespace slabio::detail
