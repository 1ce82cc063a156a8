#include <pnetcdf.h>

#include "bench/shapes/parts.hpp"
#include "comm/info.hpp"
#include "formats/netcdf/pnetcdf.hpp"

namespace slabio::bench {

void write_with_pnetcdf(const std::filesystem::path& path, const Cut& cut, const Parts& parts,
                        const Hints& hints) {
    using detail::check_pnetcdf;
    int file = 0;
    check_pnetcdf(
        ncmpi_create(MPI_COMM_WORLD, path.c_str(), NC_64BIT_DATA, detail::MpiInfo(hints).handle(), &file));
    std::vector<int> dimensions;
    if (cut.steps > 0) {
        check_pnetcdf(ncmpi_def_dim(file, "time", NC_UNLIMITED, &dimensions.emplace_back()));
    }
    for (const std::size_t length : cut.shape) {
        const std::string name = fmt::format("d{}", dimensions.size());
        check_pnetcdf(
            ncmpi_def_dim(file, name.c_str(), static_cast<MPI_Offset>(length), &dimensions.emplace_back()));
    }
    for (int variable = 0; std::cmp_less(variable, cut.variables); ++variable) {
        check_pnetcdf(ncmpi_def_var(file, Parts::name_of(static_cast<std::size_t>(variable)).c_str(),
                                    NC_FLOAT, static_cast<int>(dimensions.size()), dimensions.data(),
                                    &variable));
    }
    check_pnetcdf(ncmpi_enddef(file));
    const auto wait = [&] { check_pnetcdf(ncmpi_wait_all(file, NC_REQ_ALL, nullptr, nullptr)); };
    parts.for_each(wait, [&](const Parts::Put& put) {
        const auto box = parts.box_of<MPI_Offset>(put);
        check_pnetcdf(ncmpi_iput_vara_float(file, static_cast<int>(put.variable), box.start.data(),
                                            box.count.data(), put.values.data(), nullptr));
    });
    wait();
    check_pnetcdf(ncmpi_close(file));
    detail::PosixFile(path, detail::PosixFile::Access::write).sync();
}

}  // namespace slabio::bench
