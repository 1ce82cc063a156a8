#include "formats/hdf5/definer.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/staged_file.hpp"
#include "formats/libraries.hpp"

namespace slabio::detail {

void create_staged(const std::filesystem::path& path, Format format, const Blueprint& blueprint,
                   const Hints& hints) {
    const QuietHdf5 quiet;
    const auto raw = std::make_shared<PosixFile>(path, PosixFile::Access::write);
    StagedFile stage{FileImage(raw)};
    stage.spill_to(*raw);
    const Handle access = stage.access();
    set_layout(access, hints);
    stage.run([&] {
        Handle file(H5Fcreate("staged", H5F_ACC_TRUNC, creation_list(H5P_FILE_CREATE), access));
        Hdf5Definer definer(format, true);
        definer.define(file, blueprint);
        definer.list_users(file);
        if (format == Format::netcdf4) {
            write_attribute(file, "_NCProperties", "version=2", format);
        }
        write_label(file, blueprint.label);
        set_writers_mark(file, true);
        check_hdf5(H5Fclose(file.release()));
    });
    carry_out(*raw, stage.changes());
    raw->resize(stage.end);
    raw->sync();
}

void create_hdf5(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    blueprint.original != nullptr ? clone_hdf5(path, Format::hdf5, blueprint, hints)
                                  : create_staged(path, Format::hdf5, blueprint, hints);
}

}  // namespace slabio::detail
