#include "bench/parallel_hdf5.hpp"

#include "formats/hdf5/values.hpp"

namespace slabio::bench {

using detail::check_hdf5;
using detail::Handle;
using detail::Lengths;
using detail::lengths_of;

ParallelHdf5::ParallelHdf5(const std::filesystem::path& path, const std::string& name, hid_t type,
                           const Shape& shape, const Shape& chunks, const Hints& hints)
    : type_(type), space_(detail::make_space(lengths_of(shape))) {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    check_hdf5(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, detail::MpiInfo(hints).handle()));
    check_hdf5(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    check_hdf5(H5Pset_alignment(access, detail::page_bytes, detail::page_bytes));
    check_hdf5(H5Pset_coll_metadata_write(access, true));
    file_ = Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
    check_hdf5(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    if (!chunks.empty()) {
        check_hdf5(H5Pset_chunk(creation, static_cast<int>(chunks.size()), lengths_of(chunks).data()));
    }
    dataset_ = Handle(H5Dcreate2(file_, name.c_str(), type, space_, H5P_DEFAULT, creation, H5P_DEFAULT));
}

void ParallelHdf5::write(std::span<const Box> boxes, const void* values, hid_t transfer) const {
    check_hdf5(H5Sselect_none(space_));
    Lengths joined{0};
    for (const Box& box : boxes) {
        check_hdf5(H5Sselect_hyperslab(space_, H5S_SELECT_OR, lengths_of(box.start).data(), nullptr,
                                       lengths_of(box.count).data(), nullptr));
        joined[0] += box.cells();
    }
    // HDF5 is much faster where the shapes in memory and in the file are the same.
    const Handle in_memory = detail::make_space(boxes.size() == 1 ? lengths_of(boxes[0].count) : joined);
    check_hdf5(H5Dwrite(dataset_, type_, in_memory, space_, transfer, values));
}

void ParallelHdf5::put(const Box& box, const void* values) const {
    write({&box, 1}, values, H5P_DEFAULT);
}

void ParallelHdf5::put_together(std::span<const Box> boxes, const void* values) const {
    const Handle transfer(H5Pcreate(H5P_DATASET_XFER));
    check_hdf5(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    write(boxes, values, transfer);
}

void ParallelHdf5::close_durably() {
    dataset_ = Handle();
    check_hdf5(H5Fflush(file_, H5F_SCOPE_GLOBAL));  // This syncs.
    file_ = Handle();
}

}  // namespace slabio::bench
