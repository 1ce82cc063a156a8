#include "formats/hdf5/press.hpp"

#include "support/fail.hpp"

namespace slabio::detail {

Press::Press() {
    const Handle access(H5Pcreate(H5P_FILE_ACCESS));
    check_hdf5(H5Pset_fapl_core(access, 256 * kibibyte, false));
    // HDF5 takes files of one name for the same, and first looks for one on the disk.
    const std::string name = fmt::format("/dev/null/slabio-{}", static_cast<const void*>(this));
    file_ = Handle(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
}

std::vector<PressedChunk> Press::press(const Datasets::Dataset& dataset, const Box& box,
                                       const std::byte* values) const {
    const auto [corner, count] = Hyperslab(dataset.space, box);
    const Handle creation(H5Dget_create_plist(dataset.handle));
    check_hdf5(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_INCR));
    const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
    check_hdf5(H5Pset_chunk_cache(access, 1, 0, 1));
    const Lengths limits(count.size(), H5S_UNLIMITED);  // Only then may a chunk be larger than its dataset.
    const Handle twin(H5Dcreate_anon(file_, Handle(H5Tcopy(dataset.handle)), make_space(count, limits.data()),
                                     creation, access));
    check_hdf5(H5Dwrite(twin, dataset.memory.handle, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));

    std::vector<PressedChunk> chunks;
    Lengths start(count.size());
    do {
        hsize_t size = 0;
        check_hdf5(H5Dget_chunk_storage_size(twin, start.data(), &size));
        PressedChunk& pressed = chunks.emplace_back(PressedChunk{corner, Bytes(size)});
        std::uint32_t skipped = 0;
#if H5_VERSION_GE(2, 0, 0)
        std::size_t room = pressed.bytes.size();
        check_hdf5(H5Dread_chunk2(twin, H5P_DEFAULT, start.data(), &skipped, pressed.bytes.data(), &room));
#else
        check_hdf5(H5Dread_chunk(twin, H5P_DEFAULT, start.data(), &skipped, pressed.bytes.data()));
#endif
        if (skipped != 0) {
            fail(ErrorCode::io, "a filter could not compress a chunk");
        }
        for (std::size_t d = 0; d < start.size(); ++d) {
            pressed.start[d] += start[d];
        }
    } while (next_chunk(start, dataset.chunk, count));
    return chunks;
}

}  // namespace slabio::detail
