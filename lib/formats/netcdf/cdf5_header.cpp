// A CDF-5 file's header: how it is created, and amended.
#include <pnetcdf.h>

#include <algorithm>

#include "formats/libraries.hpp"
#include "formats/netcdf/cdf5_marks.hpp"
#include "formats/patch.hpp"
#include "formats/trailer.hpp"
#include "schema/names.hpp"
#include "support/checksum.hpp"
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
Bytes amended_header(Pnetcdf& file, const Placement& placement, const Amendment& amendment) {
    file.copy().fix_size(placement.data_offset());
    file.put_attribute(file.root(), NC_GLOBAL, label_attribute, amendment.label);
    if (!amendment.ranges.empty()) {
        set_ranges(file, placement, amendment.ranges);
    }
    const std::size_t size = Placement(file).header_bytes();
    file.close();
    return file.copy().read(0, size);
}

std::size_t mark_offset(const Placement& placement) {
    return placement.data_offset() - cdf5_writers_mark.size();
}

/// For a file of an earlier format version, or one whose ranges took the mark's room.
void add_mark(PosixFile& raw, const Placement& placement, std::size_t new_header_bytes, Patch& patch) {
    if (new_header_bytes > mark_offset(placement)) {
        fail(ErrorCode::unsupported,
             "another program has filled its header; `slabio copy` makes a file that can be resumed");
    }
    if (placement.header_bytes() > mark_offset(placement)) {
        patch.put(mark_offset(placement), bytes_of(cdf5_writers_mark));
        return;
    }
    // Apart from the patch, which is then one write, and so survives a kill at any moment.
    raw.write(mark_offset(placement), bytes_of(cdf5_writers_mark));
    raw.sync();
}

}  // namespace

void create_cdf5(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    Pnetcdf file(path, hints);
    define_netcdf(file, blueprint);
    file.put_attribute(file.root(), NC_GLOBAL, label_attribute, blueprint.label);
    const auto boundary = static_cast<MPI_Offset>(alignment_for(hints).boundary);
    const std::size_t room =
        blueprint.schema.variables().size() * range_attribute_bytes + cdf5_writers_mark.size();
    check_pnetcdf(ncmpi__enddef(file.root(), static_cast<MPI_Offset>(room), boundary, 0, boundary),
                  ErrorCode::unsupported);
    const Placement placement(file);
    file.close();
    PosixFile raw(path, PosixFile::Access::write);
    raw.resize(placement.index_offset());
    if (!placement.places().empty()) {
        raw.write(mark_offset(placement), bytes_of(cdf5_writers_mark));
    }
}

void amend_cdf5(const std::shared_ptr<PosixFile>& file, const Amendment& amendment, const Hints& /*hints*/) {
    PosixFile& raw = *file;
    const FileImage image(file);
    Pnetcdf copy(image, Pnetcdf::Use::change);
    const Placement placement(copy);
    const Bytes header = amended_header(copy, placement, amendment);
    Patch patch;
    patch.put(0, header);
    std::size_t size = placement.index_offset();  // What lies behind would show in the holes of new steps.
    if (amendment.index.size > 0) {
        const Trailer trailer{placement.index_offset() + Trailer::bytes, checksum(header),
                              sample_checksum(image, placement)};
        raw.write(placement.index_offset(), encode(trailer));
        raw.write(trailer.index_offset, amendment.index);
        raw.sync();
        size = trailer.index_offset + amendment.index.size;
    } else if (!has_cdf5_mark(image, placement)) {
        add_mark(raw, placement, header.size(), patch);
    }
    commit(raw, patch, size);
}

}  // namespace slabio::detail
