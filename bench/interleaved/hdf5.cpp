#include "bench/interleaved/columns.hpp"
#include "bench/parallel_hdf5.hpp"

namespace slabio::bench {

Contender hdf5_columns(const std::string& name, const Columns& columns) {
    const auto write = [&columns](const std::filesystem::path& path) {
        constexpr std::size_t rows_a_chunk = 1024;
        const std::size_t rows = columns.shape[0];
        ParallelHdf5 file(path, Columns::name, H5T_NATIVE_UINT8, columns.shape,
                          {std::min(rows, rows_a_chunk), Columns::lines, Columns::width});
        // HDF5 would map a selection with a gap cell by cell, so the row that has it is packed.
        std::vector<Columns::Byte> first_row(columns.first().begin(), columns.first().end());
        const auto rest = columns.rest();
        first_row.insert(first_row.end(), rest.begin(), rest.begin() + (Columns::plane - Columns::head));
        Box box = columns.box;
        box.count[0] = 1;
        file.put(box, first_row.data());
        box.start[0] = 1;
        if ((box.count[0] = rows - 1) > 0) {
            file.put(box, &rest[Columns::plane - Columns::head]);
        }
        file.close_durably();
    };
    return {name, ".h5", write, [&columns](auto& path) { check_field(path, columns); }};
}

}  // namespace slabio::bench
