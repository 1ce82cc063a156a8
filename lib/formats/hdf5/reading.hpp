#pragma once

#include "formats/hdf5/datasets.hpp"
#include "formats/hdf5/staged_file.hpp"

namespace slabio::detail {

/// An HDF5 file, open for reading on this rank alone. It may be a NetCDF-4 file.
class Hdf5Reading final : public Backend {
public:
    explicit Hdf5Reading(const FileImage& image) : open_(std::make_unique<Open>(image)) {}

    Contents describe(const Recorded& recorded) override;
    /// The part of that which lies outside NetCDF's data model.
    void add_storage(const Recorded& recorded, Contents& contents);
    void read(const AnyVariable& variable, const Box& box, std::byte* values) override;
    std::optional<StoredChunks> locate(const AnyVariable& variable, const Box& box) override;
    StoredForm form(const AnyVariable& variable) override;
    std::size_t stored_bytes(const AnyVariable& variable) override;
    std::vector<std::string> read_strings(const StringVariable& variable) override;
    [[nodiscard]] hid_t file() const { return open_->file; }
    void reopen(const FileImage& image) override { open_ = std::make_unique<Open>(image); }
    /// Its dataset's, which in NetCDF-4 may be shorter than its unlimited dimensions.
    Shape stored_shape(const AnyVariable& variable);

    std::optional<std::string> label() override;
    bool has_writers_mark() override;
    Extract index(Sampling sampling) override;

private:
    struct Open {
        explicit Open(FileImage file_image);

        FileImage image;
        StagedFile stage;
        Handle file;
        Datasets datasets;
        std::map<std::string, std::optional<StoredForm>> forms;  ///< nothing where the library must read
        std::shared_ptr<ChunkCache> cache = std::make_shared<ChunkCache>();
    };

    const std::optional<StoredForm>& form_of(const AnyVariable& variable);

    std::unique_ptr<Open> open_;
    Scratch untouched_;  ///< stands in for a chunk's bytes
};

}  // namespace slabio::detail
