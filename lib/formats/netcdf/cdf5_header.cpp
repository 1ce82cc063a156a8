// A CDF-5 file's header: how it is created, and amended.
#include <pnetcdf.h>

#include <algorithm>
#include <bit>

#include "formats/libraries.hpp"
#include "formats/netcdf/cdf5_marks.hpp"
#include "formats/netcdf/header_room.hpp"
#include "formats/patch.hpp"
#include "formats/trailer.hpp"
#include "schema/names.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

void set_ranges(Pnetcdf& file, const Placement& placement, const RangeAttributes& ranges) {
    // Another program's attributes may have taken the room that was left, and the data must not move.
    std::size_t room = placement.data_offset() - placement.header_bytes();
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
}

/// PnetCDF changes a copy in memory, which is too short for it to move any data in.
Bytes amended_header(Pnetcdf& file, const Placement& placement, const Amendment& amendment) {
    if (!placement.places().empty()) {
        file.copy().fix_size(placement.data_offset());
    }
    check_pnetcdf(ncmpi_redef(file.root()));
    file.put_attribute(file.root(), NC_GLOBAL, label_attribute, amendment.label);
    set_ranges(file, placement, amendment.ranges);
    check_pnetcdf(ncmpi__enddef(file.root(), 0, 4, 0, 4));
    if (!Placement(file).has_same_places(placement)) {
        fail(ErrorCode::unsupported, "PnetCDF would move the data; is an alignment set in PNETCDF_HINTS?");
    }
    const std::size_t size = Placement(file).header_bytes();
    file.close();
    return file.copy().read(0, size);
}

/// PnetCDF finds attributes in hash tables that never grow. Each variable that has any gets one of the same
/// size.
Hints with_hash_sizes(const Schema& schema, Hints hints) {
    constexpr std::size_t usual_size = 8;
    constexpr std::size_t names_an_entry = 64;
    const auto size_for = [&](const auto& owners) {
        std::size_t size = usual_size;
        for (const auto& owner : owners) {
            size = std::max(size, std::bit_ceil(owner.attributes.size() / names_an_entry));
        }
        return std::to_string(size);
    };
    hints.try_emplace("nc_hash_size_vattr", size_for(schema.variables()));
    hints.try_emplace("nc_hash_size_gattr", size_for(schema.groups()));
    return hints;
}

/// For a file of an earlier format version, or one whose ranges took the mark's room.
void add_mark(PosixFile& raw, const Placement& placement, std::size_t new_header_bytes, Patch& patch) {
    if (new_header_bytes > cdf5_mark_offset(placement)) {
        fail(ErrorCode::unsupported,
             "another program has filled its header; `slabio copy` makes a file that can be resumed");
    }
    if (placement.header_bytes() > cdf5_mark_offset(placement)) {
        patch.put(cdf5_mark_offset(placement), bytes_of(cdf5_writers_mark));
        return;
    }
    // Apart from the patch, which is then one write, and so survives a kill at any moment.
    raw.write(cdf5_mark_offset(placement), bytes_of(cdf5_writers_mark));
    raw.sync();
}

}  // namespace

void create_cdf5(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    Pnetcdf file(path, blueprint.exact_format, with_hash_sizes(blueprint.schema, hints));
    define_netcdf(file, blueprint);
    file.put_attribute(file.root(), NC_GLOBAL, label_attribute, blueprint.label);
    end_first_definitions(file, blueprint, hints);
    const Placement placement(file);
    file.close();
    PosixFile raw(path, PosixFile::Access::write);
    raw.resize(placement.index_offset());
    if (!placement.places().empty()) {
        raw.write(cdf5_mark_offset(placement), bytes_of(cdf5_writers_mark));
    }
}

bool adopt_cdf5(const std::shared_ptr<PosixFile>& file, const Contents& contents, const Hints& /*hints*/) {
    if (!contents.cut_short.empty()) {
        fail(ErrorCode::unsupported, "it is cut short");
    }
    ClassicHeader header{FileImage(file)};
    const Placement placement(header);
    const bool has_label =
        std::ranges::count(header.attribute_names(header.root(), NC_GLOBAL), label_attribute) > 0;
    const std::size_t needed = has_label ? cdf5_writers_mark.size() : label_and_mark_bytes;
    return placement.places().empty() || placement.header_bytes() + needed <= placement.data_offset();
}

void amend_cdf5(const std::shared_ptr<PosixFile>& file, const Amendment& amendment, const Hints& /*hints*/) {
    PosixFile& raw = *file;
    const FileImage image(file, amendment.earlier);
    Pnetcdf copy(image);
    const Placement placement(copy);
    const Bytes header = amended_header(copy, placement, amendment);
    Patch patch = amendment.earlier;
    patch.put(0, header);
    // What lies behind would show in the holes of new steps.
    std::size_t size =
        std::max({placement.index_offset(), header.size(), amendment.keeps_tail ? raw.size() : 0});
    // Any later change then falls into another second, even by a clock that ticks coarsely.
    const auto time = std::chrono::system_clock::now().time_since_epoch() - std::chrono::milliseconds(1100);
    const bool is_timed = amendment.index.size > 0 && is_only_sampled(placement);
    if (amendment.index.size > 0) {
        const Trailer trailer{
            placement.index_offset() + Trailer::bytes, checksum(header), sample_checksum(image, placement),
            is_timed ? static_cast<std::uint64_t>(std::chrono::floor<std::chrono::seconds>(time).count())
                     : 0};
        patch.put(placement.index_offset(), encode(trailer));
        write_before(patch, raw, trailer.index_offset, amendment.index);
        size = trailer.index_offset + amendment.index.size;
    } else if (!has_cdf5_mark(image, placement)) {
        add_mark(raw, placement, header.size(), patch);
    }
    commit(raw, patch, size, amendment.announce);
    if (is_timed) {
        raw.set_time(time);
    }
}

}  // namespace slabio::detail
