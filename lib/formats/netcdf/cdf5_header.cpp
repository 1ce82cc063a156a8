// A CDF-5 file's header: how it is created, and amended.
#include <pnetcdf.h>

#include <algorithm>

#include "formats/libraries.hpp"
#include "formats/netcdf/placement.hpp"
#include "formats/patch.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// What an `actual_range` of two doubles takes in the header.
constexpr std::size_t range_attribute_bytes = 48;

void set_ranges(Pnetcdf& file, const Placement& placement, const RangeAttributes& ranges) {
    // Another program's attributes may have taken the room that was left, and the data must not move.
    std::size_t room = placement.data_offset() - placement.header_bytes();
    check_pnetcdf(ncmpi_redef(file.root()));
    for (const auto& [name, value] : ranges) {
        const int id = placement[name].id;
        if (const int status = ncmpi_del_att(file.root(), id, range_attribute); status != NC_ENOTATT) {
            check_pnetcdf(status);
        }
        if (value && room >= range_attribute_bytes) {
            file.put_attribute(file.root(), id, range_attribute, *value);
            room -= range_attribute_bytes;
        }
    }
    check_pnetcdf(ncmpi__enddef(file.root(), 0, 4, 0, 4));
    if (!Placement(file).has_same_places(placement)) {
        fail(ErrorCode::unsupported, "PnetCDF would move the data; is an alignment set in PNETCDF_HINTS?");
    }
}

/// PnetCDF changes a copy in memory, which is too short for it to move any data in.
Bytes amended_header(const PosixFile& raw, const Placement& placement, const Amendment& amendment) {
    PosixFile copy = PosixFile::in_memory();
    copy.write(0, raw.read(0, placement.header_bytes()));
    copy.fix_size(placement.data_offset());
    Pnetcdf file(OpenRequest{copy.path(), true});
    file.put_attribute(file.root(), NC_GLOBAL, cdf5_label_name, amendment.label);
    if (!amendment.ranges.empty()) {
        set_ranges(file, placement, amendment.ranges);
    }
    const std::size_t size = Placement(file).header_bytes();
    file.close();
    return copy.read(0, size);
}

}  // namespace

void create_cdf5(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    Pnetcdf file(path, hints);
    define_netcdf(file, blueprint);
    file.put_attribute(file.root(), NC_GLOBAL, cdf5_label_name, blueprint.label);
    const auto boundary = static_cast<MPI_Offset>(alignment_for(hints).boundary);
    const std::size_t room = blueprint.schema.variables().size() * range_attribute_bytes;
    check_pnetcdf(ncmpi__enddef(file.root(), static_cast<MPI_Offset>(room), boundary, 0, boundary));
    const std::size_t size = Placement(file).index_offset();
    file.close();
    PosixFile(path, PosixFile::Access::write).resize(size);
}

void amend_cdf5(const OpenRequest& request, const Amendment& amendment) {
    Pnetcdf file(OpenRequest{request.path});
    const Placement placement(file);
    file.close();
    PosixFile raw(request.path, PosixFile::Access::write);
    std::size_t size = std::max(raw.size(), placement.index_offset());
    if (amendment.index.size > 0) {
        raw.write(placement.index_offset(), amendment.index);
        raw.sync();
        size = placement.index_offset() + amendment.index.size;
    }
    Patch patch;
    patch.put(0, amended_header(raw, placement, amendment));
    commit(raw, patch, size);
}

}  // namespace slabio::detail
