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
/// goes behind that, and the trailer waits for the patch.
void write_index(StagedFile& stage, PosixFile& file, const Stream& index) {
    const std::size_t trailer_offset = round_up(stage.end, 8);
    const Trailer trailer{std::max(trailer_offset + Trailer::bytes, round_up(file.size(), 8))};
    file.write(trailer.index_offset, index);
    file.sync();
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

void shorten(hid_t file, const Datasets& datasets, const Amendment::Cut& cut) {
    const auto shorten_one = [&](const Handle& dataset) {
        if (Lengths extent = extent_of(Handle(H5Dget_space(dataset))); extent.at(0) > cut.length) {
            extent[0] = cut.length;
            check_hdf5(H5Dset_extent(dataset, extent.data()));
        }
    };
    for (const std::string& name : cut.variables) {
        shorten_one(datasets.open(datasets.path_of(name)));
    }
    const Handle scale = datasets.has(cut.dimension) ? datasets.open(cut.dimension) : Handle();
    if (scale < 0 || !is_scale(scale)) {
        return;
    }
    shorten_one(scale);
    for (const Link& link : all_links(file)) {  // No schema has the variables of strings.
        if (const Handle object =
                link.hard ? Handle(H5Oopen(file, link.path.c_str(), H5P_DEFAULT)) : Handle();
            link.hard && H5Iget_type(object) == H5I_DATASET && !is_scale(object) &&
            std::ranges::count(scales_of(object, 0), identity_of(scale)) > 0) {
            shorten_one(object);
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
    StagedFile stage{FileImage(file)};
    StagedHdf5 hdf5(stage, hints);
    const bool closes = amendment.index.size > 0;
    if (amendment.keeps_tail) {
        check_hdf5(H5Fincrement_filesize(hdf5.file(), 0));
    }
    stage.run([&] {
        list_users(hdf5.file(), hdf5.datasets(), amendment.late_variables);
        for (const Amendment::Cut& cut : amendment.cuts) {
            shorten(hdf5.file(), hdf5.datasets(), cut);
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
    commit(*file, stage.changes(), stage.end + (closes ? 0 : 1));  // see `was_trimmed`
}

}  // namespace slabio::detail
