#include "formats/netcdf/header_room.hpp"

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

}  // namespace

void end_first_definitions(Pnetcdf& file, const Blueprint& blueprint, const Hints& hints) {
    const auto boundary = static_cast<MPI_Offset>(alignment_for(hints).boundary);
    const std::size_t room = blueprint.header_room +
                             blueprint.parts.variables.size() * range_attribute_bytes +
                             cdf5_writers_mark.size();
    check_pnetcdf(ncmpi__enddef(file.root(), static_cast<MPI_Offset>(room), boundary, 0, boundary),
                  ErrorCode::unsupported);
}

void check_header_has_room(Pnetcdf& file, const Placement& placement, const SchemaParts& parts) {
    if (placement.places().empty()) {
        return;
    }
    std::size_t room =
        cdf5_mark_offset(placement) - std::min(cdf5_mark_offset(placement), placement.header_bytes());
    const auto take = [&](const std::string& title, std::size_t bytes) {
        if (bytes > room) {
            fail(ErrorCode::unsupported,
                 "its header has room for {} more bytes, and {} needs {}, so all data would have to move; "
                 "`slabio copy` makes a file with the room that file.header_room asks for",
                 room, title, bytes);
        }
        room -= bytes;
    };
    for (const AttributeChange& each : parts.attributes) {
        const int id = each.of_variable ? placement[each.owner].id : NetcdfContents::global;
        const std::string& name = each.attribute.name;
        const std::size_t bytes = header_bytes_of(name, each.attribute.value);
        const bool is_there = file.has_attribute(id, name);
        take(each.title(),
             bytes - std::min(bytes,
                              is_there ? header_bytes_of(name, file.attribute(file.root(), id, name)) : 0));
    }
    for (const Dimension& dimension : parts.dimensions) {
        take(dimension_title(dimension.name), name_bytes(dimension.name) + 8);
    }
    for (const VariableDefinition& variable : parts.variables) {
        take(variable_title(variable.name), header_bytes_of(variable));
    }
}

}  // namespace slabio::detail
