#include "formats/hdf5/growth.hpp"

#include "comm/mpi_call.hpp"
#include "support/posix_file.hpp"

namespace slabio::detail {

void prepare_for_growth(hid_t access, std::size_t variables) {
    // Keeps the chunk indexes, which every step rewrites, side by side on the disk.
    check_hdf5(H5Pset_meta_block_size(access, (variables + 1) * kibibyte));
    // Changed metadata waits for the flush, and does not reach the file in parts before.
    H5AC_cache_config_t cache{};
    cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    check_hdf5(H5Pget_mdc_config(access, &cache));
    cache.dirty_bytes_threshold = 32 * mebibyte;  // the most that HDF5 takes
    // Growing reads metadata collectively, which goes wrong if some ranks have dropped it and others have
    // not.
    cache.evictions_enabled = false;
    cache.incr_mode = H5C_incr__off;
    cache.flash_incr_mode = H5C_flash_incr__off;
    cache.decr_mode = H5C_decr__off;
    check_hdf5(H5Pset_mdc_config(access, &cache));
}

std::size_t space_for(hid_t dataset, const Lengths& count, const Alignment& alignment) {
    const Lengths chunk = chunk_of(dataset);
    std::size_t chunks = chunk.empty() ? 0 : 1;
    std::size_t bytes = H5Tget_size(Handle(H5Dget_type(dataset)));
    for (std::size_t d = 0; d < chunk.size(); ++d) {
        chunks *= divide_up(count[d], chunk[d]);
        bytes *= chunk[d];
    }
    bytes += bytes / 16 + 2 * metadata_bytes_a_chunk;  // A codec may make a chunk larger.
    return 4 * page_bytes + chunks * (bytes + (bytes >= alignment.from_bytes ? alignment.boundary : 0));
}

void lengthen(MPI_Comm comm, const std::filesystem::path& path, std::size_t bytes, std::size_t variables) {
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &bytes, 1, MPI_UINT64_T, MPI_SUM, comm, &request));
    wait(request);
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    if (rank == 0 && bytes > 0) {
        PosixFile file(path, PosixFile::Access::write);
        file.resize(file.size() + bytes + metadata_margin + variables * kibibyte);
    }
    check_mpi(MPI_Ibarrier(comm, &request));
    wait(request);
}

void recover_hdf5(const std::filesystem::path& path) {
    const QuietHdf5 quiet;
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));  // MPI-IO's driver cannot do this.
    check_hdf5(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
    check_hdf5(H5Pset_file_locking(access, false, true));
#endif
    Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, access), ErrorCode::bad_file);
    check_hdf5(H5Fincrement_filesize(file, 0));
    check_hdf5(H5Fclose(file.release()));
}

}  // namespace slabio::detail
