#include <algorithm>

#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/staged_hdf5.hpp"
#include "formats/libraries.hpp"
#include "formats/trailer.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// HDF5's space may just have shrunk, and until the patch counts the file still needs all of it. So the index
/// goes behind that, and the trailer waits for the patch.
void write_index(StagedFile& stage, PosixFile& file, const Stream& index) {
    const std::size_t trailer_offset = round_up(stage.end, 8);
    const Trailer trailer{std::max(trailer_offset + Trailer::bytes, round_up(file.size(), 8))};
    file.write(trailer.index_offset, index);
    file.sync();
    stage.changes().put(trailer_offset, encode(trailer));
    stage.end = trailer.index_offset + index.size;
}

bool has_all_its_space(hid_t dataset) {
    const Lengths limits = limits_of(Handle(H5Dget_space(dataset)));
    H5D_space_status_t status{};
    return is_allocated_early(dataset) ||
           (std::ranges::count(limits, H5S_UNLIMITED) == 0 && H5Dget_space_status(dataset, &status) >= 0 &&
            status == H5D_SPACE_STATUS_ALLOCATED);
}

/// A rank that writes alone needs every chunk to have its place.
void check_writable(const std::string& name, const Datasets::Dataset& dataset) {
    if (!dataset.compressed && !has_all_its_space(dataset.handle)) {
        fail(ErrorCode::unsupported,
             "another program rewrote {}, so that ranks cannot write it independently; `slabio copy` makes a "
             "file that can be resumed",
             variable_title(name));
    }
}

void set_ranges(Datasets& datasets, const RangeAttributes& ranges) {
    for (const auto& [name, value] : ranges) {
        const hid_t object = datasets[name].handle;
        if (check_hdf5(H5Aexists(object, range_attribute)) > 0) {
            check_hdf5(H5Adelete(object, range_attribute));
        }
        if (value) {
            write_attribute(object, range_attribute, *value);
        }
    }
}

}  // namespace

void amend_hdf5(const std::shared_ptr<PosixFile>& file, const Amendment& amendment, const Hints& hints) {
    const QuietHdf5 quiet;
    StagedFile stage{FileImage(file)};
    StagedHdf5 hdf5(stage, hints);
    const bool closes = amendment.index.size > 0;
    if (amendment.keeps_tail) {
        check_hdf5(H5Fincrement_filesize(hdf5.file(), 0));
    }
    stage.run([&] {
        for (const std::string& name : amendment.to_be_written) {
            check_writable(name, hdf5.datasets()[name]);
        }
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
    commit(*file, stage.changes(), stage.end);
}

void mark_hdf5(const std::filesystem::path& path, const Hints& hints) {
    const QuietHdf5 quiet;
    Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, mpi_access(path, hints)));
    set_writers_mark(file, true);
    check_hdf5(H5Fclose(file.release()));
}

}  // namespace slabio::detail
