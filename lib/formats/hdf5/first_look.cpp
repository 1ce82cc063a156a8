// What is asked of an HDF5 file before a library is trusted with it.
#include "formats/built.hpp"
#include "formats/hdf5/describe.hpp"
#include "formats/hdf5/heap_guard.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/staged_file.hpp"
#include "formats/hdf5/values.hpp"
#include "formats/libraries.hpp"

namespace slabio::detail {
namespace {

/// Reads the attributes whose values are in a heap.
void touch_heaps(hid_t object) {
    for (const std::string& name : attribute_names(object)) {
        const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
        const Handle type(H5Aget_type(attribute));
        if (H5Tget_class(type) != H5T_VLEN && H5Tis_variable_str(type) <= 0) {
            continue;
        }
        const Handle space(H5Aget_space(attribute));
        std::vector<hvl_t> values(static_cast<std::size_t>(check_hdf5(H5Sget_simple_extent_npoints(space))));
        check_hdf5(H5Aread(attribute, type, values.data()));
        reclaim(type, space, values.data());
    }
}

bool has_netcdf_mark(hid_t object) {
    return H5Aexists(object, "_nc3_strict") > 0 || H5Aexists(object, "_Netcdf4Dimid") > 0 ||
           is_bare_dimension(object);
}

/// Where the superblock says that the file ends. Nothing if it cannot be read.
std::optional<std::size_t> declared_end(const FileImage& image) {
    StagedFile stage(image);
    stage.end = INT64_MAX / 2;  // or HDF5 would refuse a file that is shorter
    std::optional<std::size_t> found;
    try_to([&] {
        stage.run([&] {
            haddr_t end = 0;
            check_hdf5(H5Fget_eoa(Handle(H5Fopen("staged", H5F_ACC_RDONLY, stage.access())), &end));
            found = end;
        });
    });
    return found;
}

}  // namespace

// A writer makes the file long enough before a patch counts, and no patch makes it shorter.
bool hdf5_was_trimmed(const FileImage& image) {
    return declared_end(image.unpatched()) == image.size();
}

bool hdf5_fits_its_patches(const FileImage& image) {
    const std::optional<std::size_t> end = declared_end(image);
    return !end || (*end <= image.size() && declared_end(image.unpatched()).value_or(0) <= *end);
}

OwnMarks hdf5_own_marks(const FileImage& image) {
    const QuietHdf5 quiet;
    HeapGuard guard(image);
    const Handle file = guard.open();
    return {read_label(file), has_writers_mark(file)};
}

Format look_at_hdf5(const FileImage& image) {
    const QuietHdf5 quiet;
    HeapGuard guard(image);
    const Handle file = guard.open();
    // Before version 4.4.1, NetCDF-C left only the marks of its dimensions. slabio's HDF5 files have one kind
    // too.
    bool is_netcdf = H5Aexists(file, "_NCProperties") > 0;
    const bool may_be_old_netcdf = has_netcdf4 && !read_label(file);
    std::vector<Link> links = all_links(file);
    links.push_back({"/", true});
    for (const Link& link : links) {
        try {
            if (link.hard) {
                const Handle object(H5Oopen(file, link.path.c_str(), H5P_DEFAULT));
                touch_heaps(object);
                is_netcdf = is_netcdf || (may_be_old_netcdf && has_netcdf_mark(object));
            }
        } catch (const Error&) {
            guard.check();  // Any other fault is for the one who needs that object to report.
        }
    }
    return is_netcdf ? Format::netcdf4 : Format::hdf5;
}

}  // namespace slabio::detail
