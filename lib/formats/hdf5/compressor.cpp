// HDF5 has no call that only runs its filters. So a chunk passes through a dataset in a file in memory, which
// has that one chunk.
#include "formats/hdf5/datasets.hpp"
#include "formats/libraries.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

class Hdf5Compressor final : public ChunkCompressor {
public:
    Hdf5Compressor() {
        const QuietHdf5 quiet;
        const Handle access(H5Pcreate(H5P_FILE_ACCESS));
        check_hdf5(H5Pset_fapl_core(access, 256 * kibibyte, false));
        // HDF5 takes files of one name for the same, and first looks for one on the disk.
        const std::string name = fmt::format("/dev/null/slabio-{}", static_cast<const void*>(this));
        file_ = Handle(H5Fcreate(name.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    }

    Bytes compress(const StoredForm& form, const std::byte* chunk) override {
        const QuietHdf5 quiet;
        prepare_for(form);
        check_hdf5(H5Dwrite(dataset_, type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, chunk));
        Bytes stored(stored_chunk_bytes(dataset_, origin_));
        read_stored_chunk(dataset_, origin_, stored);
        return stored;
    }

    void decompress(const StoredForm& form, ByteSpan stored, std::byte* chunk) override {
        const QuietHdf5 quiet;
        prepare_for(form);
        check_hdf5(H5Dwrite_chunk(dataset_, H5P_DEFAULT, 0, origin_.data(), stored.size(), stored.data()));
        check_hdf5(H5Dread(dataset_, type_, H5S_ALL, H5S_ALL, H5P_DEFAULT, chunk));
    }

private:
    void prepare_for(const StoredForm& form) {
        if (form.filters == form_.filters && form.chunk_bytes() == form_.chunk_bytes() &&
            form.element_bytes == form_.element_bytes) {
            return;
        }
        form_ = {};
        dataset_ = Handle();
        const Lengths length{form.chunk_bytes() / form.element_bytes};
        const Handle creation(H5Pcreate(H5P_DATASET_CREATE));
        check_hdf5(H5Pset_chunk(creation, 1, length.data()));
        for (const auto& [id, parameters] : form.filters) {
            check_hdf5(H5Pset_filter(creation, static_cast<H5Z_filter_t>(id), H5Z_FLAG_MANDATORY,
                                     parameters.size(), parameters.data()));
        }
        const Handle access(H5Pcreate(H5P_DATASET_ACCESS));
        check_hdf5(H5Pset_chunk_cache(access, 1, 0, 1));
        type_ = Handle(H5Tcreate(H5T_OPAQUE, form.element_bytes));
        dataset_ = Handle(H5Dcreate_anon(file_, type_, make_space(length), creation, access));
        form_ = form;
    }

    Lengths origin_ = Lengths(1);
    Handle file_;
    StoredForm form_;  ///< that the dataset is for
    Handle type_;
    Handle dataset_;
};

}  // namespace

std::unique_ptr<ChunkCompressor> hdf5_compressor() {
    return std::make_unique<Hdf5Compressor>();
}

}  // namespace slabio::detail
