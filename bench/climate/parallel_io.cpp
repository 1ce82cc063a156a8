#include <fmt/format.h>
#include <pio.h>

#include "bench/climate/history.hpp"
#include "support/posix_file.hpp"

namespace slabio::bench {
namespace {

void check_pio(int status) {
    if (status != PIO_NOERR) {
        throw std::runtime_error(fmt::format("ParallelIO has failed with {}", status));
    }
}

int decomposition_of(int system, const e3sm::Map& map, int rearranger) {
    const std::vector<int> shape(map.shape.begin(), map.shape.end());
    std::vector<PIO_Offset> cells;
    for (const std::size_t cell : map.cells()) {
        cells.push_back(static_cast<PIO_Offset>(cell) + 1);
    }
    int decomposition = 0;
    check_pio(PIOc_InitDecomp(system, PIO_FLOAT, static_cast<int>(shape.size()), shape.data(),
                              static_cast<int>(cells.size()), cells.data(), &decomposition, &rearranger,
                              nullptr, nullptr));
    return decomposition;
}

void define_fields(int file, const History& history) {
    int time = 0;
    check_pio(PIOc_def_dim(file, "time", PIO_UNLIMITED, &time));
    std::vector<std::vector<int>> dimensions;
    for (const e3sm::Map& map : history.maps()) {
        std::vector<int>& own = dimensions.emplace_back(1, time);
        for (const std::size_t length : map.shape) {
            const std::string name = fmt::format("{}_{}", map.name, own.size());
            check_pio(PIOc_def_dim(file, name.c_str(), static_cast<PIO_Offset>(length), &own.emplace_back()));
        }
    }
    for (const History::Field& field : history.fields()) {
        const std::vector<int>& own = dimensions[field.map];
        int variable = 0;
        check_pio(PIOc_def_var(file, field.name.c_str(), PIO_FLOAT, static_cast<int>(own.size()), own.data(),
                               &variable));
    }
    check_pio(PIOc_enddef(file));
}

void write_darrays(const std::filesystem::path& path, const History& history, int rearranger) {
    int system = 0;
    check_pio(PIOc_Init_Intracomm(MPI_COMM_WORLD, 1, 1, 0, rearranger, &system));
    std::vector<int> decompositions;
    for (const e3sm::Map& map : history.maps()) {
        decompositions.push_back(decomposition_of(system, map, rearranger));
    }
    int file = 0;
    int library = PIO_IOTYPE_PNETCDF;
    int old_fill = 0;
    check_pio(PIOc_createfile(system, &file, &library, path.c_str(), PIO_CLOBBER | PIO_64BIT_DATA));
    check_pio(PIOc_set_fill(file, PIO_NOFILL, &old_fill));
    define_fields(file, history);
    for (std::size_t step = 0; step < history.steps(); ++step) {
        for (int variable = 0; const History::Field& field : history.fields()) {
            check_pio(PIOc_setframe(file, variable, static_cast<int>(step)));
            // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it only reads them
            auto* values = const_cast<float*>(history.values(field, step).data());
            check_pio(PIOc_write_darray(file, variable++, decompositions[field.map],
                                        static_cast<PIO_Offset>(field.size), values, nullptr));
        }
    }
    check_pio(PIOc_closefile(file));
    detail::PosixFile(path, detail::PosixFile::Access::write).sync();
    for (const int decomposition : decompositions) {
        check_pio(PIOc_freedecomp(system, decomposition));
    }
    check_pio(PIOc_free_iosystem(system));
}

}  // namespace

Contender parallel_io(const std::string& name, const History& history, Rearranger rearranger) {
    const int number = rearranger == Rearranger::box ? PIO_REARR_BOX : PIO_REARR_SUBSET;
    return {name, ".cdf5", [=, &history](auto& path) { write_darrays(path, history, number); },
            [&history](auto& path) { history.check(path); }};
}

}  // namespace slabio::bench
