#include "formats/hdf5/definer.hpp"
#include "formats/hdf5/own_marks.hpp"
#include "formats/hdf5/staged_hdf5.hpp"
#include "formats/libraries.hpp"

namespace slabio::detail {

void create_staged(const std::filesystem::path& path, Format format, const Blueprint& blueprint,
                   const Hints& hints) {
    const QuietHdf5 quiet;
    create_staged_file(
        path, {creation_list(H5P_FILE_CREATE), hints, {}, {}, blueprint.is_synced}, [&](hid_t file) {
            Hdf5Definer definer(format, true);
            definer.define(file, blueprint);
            definer.list_users(file);
            mark_new_file(
                file, blueprint.exact_format == Format::netcdf4_classic ? Format::netcdf4_classic : format,
                blueprint.label);
        });
}

void create_hdf5(const std::filesystem::path& path, const Blueprint& blueprint, const Hints& hints) {
    blueprint.original != nullptr ? clone_hdf5(path, Format::hdf5, blueprint, hints)
                                  : create_staged(path, Format::hdf5, blueprint, hints);
}

}  // namespace slabio::detail
