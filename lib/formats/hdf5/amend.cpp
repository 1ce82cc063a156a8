#include <algorithm>

#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/scales.hpp"
#include "formats/hdf5/staged_hdf5.hpp"
#include "formats/libraries.hpp"
#include "formats/trailer.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// HDF5's space may just have shrunk, and until the patch counts the file still needs all of it. So the index
/// goes behind that.
void write_index(StagedFile& stage, PosixFile& file, const Stream& index) {
    const std::size_t trailer_offset = round_up(stage.end, 8);
    const Trailer trailer{std::max(trailer_offset + Trailer::bytes, round_up(file.size(), 8))};
    write_before(stage.changes(), file, trailer.index_offset, index);
    stage.changes().put(trailer_offset, encode(trailer));
    stage.end = trailer.index_offset + index.size;
}

void set_ranges(const Datasets& datasets, const RangeAttributes& ranges) {
    for (const auto& [name, value] : ranges) {
        const Handle object = datasets.open(datasets.path_of(name));
        if (value) {
            replace_attribute(object, range_attribute, *value, Format::hdf5);
        } else if (check_hdf5(H5Aexists(object, range_attribute)) > 0) {
            check_hdf5(H5Adelete(object, range_attribute));
        }
    }
}

void list_users(hid_t file, const Datasets& datasets, const std::vector<std::string>& variables) {
    ScaleUsers users;
    for (const std::string& name : variables) {
        users.add(datasets.open(datasets.path_of(name)));
    }
    users.write(file);
}

}  // namespace

void amend_hdf5(const std::shared_ptr<PosixFile>& file, const Amendment& amendment, const Hints& hints) {
    const QuietHdf5 quiet;
    StagedFile stage{FileImage(file, amendment.earlier)};
    StagedHdf5 hdf5(stage, hints);
    const bool closes = amendment.index.size > 0;
    if (amendment.keeps_tail) {
        check_hdf5(H5Fincrement_filesize(hdf5.file(), 0));
    }
    stage.run([&] {
        list_users(hdf5.file(), hdf5.datasets(), amendment.late_variables);
        set_ranges(hdf5.datasets(), amendment.ranges);
        write_label(hdf5.file(), amendment.label);
        set_writers_mark(hdf5.file(), !closes);
        hdf5.close();
    });
    // The file now ends where HDF5's space does, so an earlier index goes. Another program's HDF5 cuts off
    // the new one likewise, as soon as it has had the file open for writing.
    if (closes) {
        write_index(stage, *file, amendment.index);
    }
    Patch patch = amendment.earlier;
    patch.merge(stage.changes());
    commit(*file, patch, stage.end + (closes ? 0 : 1), amendment.announce);  // see `was_trimmed`
}

}  // namespace slabio::detail
