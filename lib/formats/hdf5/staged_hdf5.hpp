#pragma once

#include "formats/hdf5/datasets.hpp"
#include "formats/hdf5/staged_file.hpp"

namespace slabio::detail {

/// A file, open in HDF5 for changes that are staged.
class StagedHdf5 {
public:
    /// `stage` outlives this. `changing_variables` are those with steps or compression.
    StagedHdf5(StagedFile& stage, const Hints& hints, std::size_t changing_variables = 0);

    [[nodiscard]] hid_t file() const { return file_; }
    Datasets& datasets() { return datasets_; }

    /// What HDF5 writes then is staged too.
    void close();

private:
    Handle file_;
    Datasets datasets_;
};

struct NewHdf5File {
    hid_t creation;
    const Hints& hints;
    std::function<void(hid_t access)> adjust{};
    Bytes user_block{};
    bool is_synced = true;
};

/// Has `define` fill a new HDF5 file, which then goes into the empty file at `path`.
void create_staged_file(const std::filesystem::path& path, const NewHdf5File& form,
                        const std::function<void(hid_t file)>& define);

}  // namespace slabio::detail
