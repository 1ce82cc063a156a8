#pragma once

#include "formats/backend.hpp"
#include "formats/metadata_editor.hpp"

namespace slabio::detail {

// The back ends of this build. Code for one that is absent stands under `if constexpr`, and is not linked.
inline constexpr bool has_netcdf4 = SLABIO_HAS_NETCDF4 != 0;
inline constexpr bool has_hdf5 = SLABIO_HAS_HDF5 != 0;
inline constexpr bool has_cdf5 = SLABIO_HAS_CDF5 != 0;
/// The HDF5 library serves two of them.
inline constexpr bool has_hdf5_library = SLABIO_HAS_NETCDF4 + SLABIO_HAS_HDF5 > 0;

/// The ways into one back end.
struct Library {
    void (*create)(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints);
    /// The same, by the library whose rules for names hold.
    void (*create_strictly)(const std::filesystem::path& path, const Blueprint& blueprint,
                            const Hints& hints);
    std::unique_ptr<Backend> (*read)(const FileImage& image);
    std::unique_ptr<MetadataEditor> (*edit)(const MetadataEditor::Request& request);
    void (*amend)(const std::shared_ptr<PosixFile>& file, const Amendment& amendment, const Hints& hints);
    bool (*adopt)(const std::shared_ptr<PosixFile>& file, const Contents& contents, const Hints& hints);
};

/// Throws unless the format's back end is here, and says which are.
Library library_for(Format format);

}  // namespace slabio::detail
