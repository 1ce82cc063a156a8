#include "formats/hdf5/staged_hdf5.hpp"

namespace slabio::detail {
namespace {

Handle open_staged(StagedFile& stage, const Hints& hints, std::size_t changing_variables) {
    const QuietHdf5 quiet;
    const Handle access = stage.access();
    set_layout(access, hints);
    check_hdf5(H5Pset_alignment(access, 1, 1));  // The editor aligns values itself.
    // Keeps the chunk indexes, which every step rewrites, side by side on the disk.
    check_hdf5(H5Pset_meta_block_size(access, (changing_variables + 2) * kibibyte));
    Handle file;
    stage.run([&] { file = Handle(H5Fopen("staged", H5F_ACC_RDWR, access), ErrorCode::bad_file); });
    return file;
}

}  // namespace

StagedHdf5::StagedHdf5(StagedFile& stage, const Hints& hints, std::size_t changing_variables)
    : file_(open_staged(stage, hints, changing_variables)), datasets_(file_, false) {}

void StagedHdf5::close() {
    datasets_.close();
    check_hdf5(H5Fclose(file_.release()));
}

void create_staged_file(const std::filesystem::path& path, const NewHdf5File& form,
                        const std::function<void(hid_t file)>& define) {
    const auto raw = std::make_shared<PosixFile>(path, PosixFile::Access::write);
    StagedFile stage{FileImage(raw)};
    stage.spill_to(*raw);
    const Handle access = stage.access();
    set_layout(access, form.hints);
    if (form.adjust) {
        form.adjust(access);
    }
    stage.run([&] {
        Handle file(H5Fcreate("staged", H5F_ACC_TRUNC, form.creation, access));
        define(file);
        check_hdf5(H5Fclose(file.release()));
    });
    carry_out(*raw, stage.changes());
    if (!form.user_block.empty()) {
        raw->write(0, form.user_block);
    }
    raw->resize(stage.end);
    if (form.is_synced) {
        raw->sync();
    }
}

}  // namespace slabio::detail
