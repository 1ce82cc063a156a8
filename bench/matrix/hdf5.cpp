#include <map>

#include "bench/matrix/contenders.hpp"
#include "bench/parallel_hdf5.hpp"

namespace slabio::bench {
namespace {

/// Floats with a last dimension of 2 would make every run in HDF5's selections a cell long.
detail::Handle complex_type() {
    detail::Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Value)));
    detail::check_hdf5(H5Tinsert(type, "r", 0, H5T_NATIVE_FLOAT));
    detail::check_hdf5(H5Tinsert(type, "i", sizeof(float), H5T_NATIVE_FLOAT));
    return type;
}

/// All ranks go through the rows of blocks together. Each packs its blocks of a row into the file's order.
void put_by_bands(const ParallelHdf5& file, const Kernel& kernel) {
    std::map<std::size_t, std::vector<const Kernel::Block*>> own;
    for (const Kernel::Block& block : kernel.blocks()) {
        own[block.box.start[0]].push_back(&block);
    }
    std::uint64_t bands = own.size();
    MPI_Allreduce(MPI_IN_PLACE, &bands, 1, MPI_UINT64_T, MPI_MAX, MPI_COMM_WORLD);
    for (std::size_t idle = own.size(); idle < bands; ++idle) {
        file.put_together({}, &bands);
    }
    std::vector<Value> packed;
    for (const auto& [first_row, blocks] : own) {
        std::vector<Box> boxes;
        packed.clear();
        for (std::size_t row = 0; row < blocks[0]->box.count[0]; ++row) {
            for (const Kernel::Block* block : blocks) {
                const auto values = block->values.subspan(row * block->box.count[1], block->box.count[1]);
                packed.insert(packed.end(), values.begin(), values.end());
                boxes.insert(boxes.end(), row == 0 ? 1 : 0, block->box);
            }
        }
        file.put_together(boxes, packed.data());
    }
}

void check_with_hdf5(const std::filesystem::path& path, const Kernel& kernel) {
    const detail::Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
    const detail::Handle dataset(H5Dopen2(file, kernel_name, H5P_DEFAULT));
    const detail::Handle space(H5Dget_space(dataset));
    std::vector<Value> values;
    for (const Box& band : kernel.bands()) {
        values.assign(band.cells(), {});
        const std::array<hsize_t, 2> start{band.start[0], band.start[1]};
        const std::array<hsize_t, 2> count{band.count[0], band.count[1]};
        detail::check_hdf5(
            H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
        detail::check_hdf5(H5Dread(dataset, complex_type(),
                                   detail::Handle(H5Screate_simple(2, count.data(), nullptr)), space,
                                   H5P_DEFAULT, values.data()));
        Kernel::check(band, values);
    }
}

}  // namespace

Contender parallel_hdf5(const std::string& name, const Kernel& kernel, const Hdf5Recipe& recipe) {
    const auto write = [&kernel, recipe](const std::filesystem::path& path) {
        const detail::Handle type = complex_type();
        const std::size_t edge = std::min(recipe.chunk_edge, kernel.size());
        ParallelHdf5 file(path, kernel_name, type, {kernel.size(), kernel.size()},
                          edge > 0 ? Shape{edge, edge} : Shape(), recipe.hints);
        if (recipe.is_collective) {
            put_by_bands(file, kernel);
        } else {
            for (const auto& [box, values] : kernel.blocks()) {
                file.put(box, values.data());
            }
        }
        file.close_durably();
    };
    return {name, ".h5", write, [&kernel](auto& path) { check_with_hdf5(path, kernel); }};
}

}  // namespace slabio::bench
