#pragma once

#include <mutex>

#include "formats/backend.hpp"
#include "formats/metadata_editor.hpp"
#include "support/arithmetic.hpp"

namespace slabio::detail {

// The three back ends, and what they share.

/// The libraries are for one thread at a time, whichever file it has.
[[nodiscard]] std::unique_lock<std::recursive_mutex> lock_libraries();

void create_hdf5(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints);
void create_netcdf4(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints);
void create_cdf5(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints);
/// Of either format that HDF5 stores, from the metadata of the blueprint's original, which is such a file
/// too.
void clone_hdf5(const std::filesystem::path& path, Format format, const Blueprint& blueprint,
                const Hints& hints);
/// Of either such format, in an empty file.
void create_staged(const std::filesystem::path& path, Format format, const Blueprint& blueprint,
                   const Hints& hints);
/// Without a writer's mark.
void create_with_netcdf_c(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints);

std::unique_ptr<Backend> read_hdf5(const FileImage& image);
std::unique_ptr<Backend> read_netcdf4(const FileImage& image);
std::unique_ptr<Backend> read_cdf5(const FileImage& image);

// Those for HDF5 take NetCDF-4 files too, which are HDF5 files.
std::unique_ptr<MetadataEditor> edit_hdf5(const MetadataEditor::Request& request, Format format);
std::unique_ptr<MetadataEditor> edit_cdf5(const MetadataEditor::Request& request);
void amend_hdf5(const std::shared_ptr<PosixFile>& file, const Amendment& amendment, const Hints& hints);
void amend_cdf5(const std::shared_ptr<PosixFile>& file, const Amendment& amendment, const Hints& hints);
bool adopt_hdf5(const std::shared_ptr<PosixFile>& file, const Contents& contents, const Hints& hints);
bool adopt_cdf5(const std::shared_ptr<PosixFile>& file, const Contents& contents, const Hints& hints);
void move_classic(const FileImage& from, PosixFile& to, const Blueprint& additions);

/// Whether an HDF5 file is NetCDF-4 or plain HDF5. Throws if it has damage that HDF5 would not survive.
Format look_at_hdf5(const FileImage& image);
/// Reads nothing but the superblock and the root group.
OwnMarks hdf5_own_marks(const FileImage& image);
bool hdf5_fits_its_patches(const FileImage& image);
bool hdf5_was_trimmed(const FileImage& image);

std::unique_ptr<ChunkCompressor> hdf5_compressor();
/// Whether HDF5 has a filter, built in or as a plugin, which this loads. slabio gives it one for zstd.
bool hdf5_has_filter(unsigned filter);

/// Whether the first or second field of a compound is named like that part of a complex number.
inline bool names_complex_part(std::string_view name, int field) {
    return field == 0 ? name == "r" || name == "re" || name == "real"
                      : name == "i" || name == "im" || name == "imag";
}

/// Throws what a library `said`, behind slabio's own words for a fault of this kind.
[[noreturn]] void fail_in_library(ErrorCode code, std::string_view library, std::string_view said);

/// Chunks and arrays from some size on start at a boundary, so that no two writers share a page or a stripe.
struct Alignment {
    std::size_t from_bytes;
    std::size_t boundary;
};
Alignment alignment_for(const Hints& hints);

}  // namespace slabio::detail
