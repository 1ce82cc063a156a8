#pragma once

#include "formats/hdf5/datasets.hpp"
#include "formats/hdf5/staged_file.hpp"
#include "formats/library_path.hpp"

namespace slabio::detail {

/// An HDF5 file, open for reading on this rank alone. It may be a NetCDF-4 file.
class Hdf5Reading final : public Backend {
public:
    explicit Hdf5Reading(const std::filesystem::path& path);

    Contents describe(const Recorded& recorded) override;
    /// The part of that which NetCDF-C does not tell.
    void add_storage(const Recorded& recorded, Contents& contents);
    void read(const AnyVariable& variable, const Box& box, std::byte* values) override;
    /// Its dataset's, which in NetCDF-4 may be shorter than its unlimited dimensions.
    Shape stored_shape(const AnyVariable& variable);

    std::optional<std::string> label() override;
    bool has_writers_mark() override;
    Extract index(Sampling sampling) override;

private:
    std::shared_ptr<PosixFile> raw_;
    LibraryPath path_;
    std::optional<StagedFile> patched_;
    Handle file_;
    std::optional<Datasets> datasets_;
};

}  // namespace slabio::detail
