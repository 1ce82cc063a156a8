#include "formats/hdf5/transfer.hpp"

namespace slabio::detail {

Transfer select(hid_t dataset, hid_t type, const std::optional<Box>& box) {
    Handle space(H5Dget_space(dataset));
    if (!box) {
        check_hdf5(H5Sselect_none(space));
        return {dataset, type, Handle(H5Scopy(space)), std::move(space)};
    }
    Lengths start = lengths_of(box->start);
    Lengths count = lengths_of(box->count);
    if (H5Sget_simple_extent_ndims(space) > static_cast<int>(count.size())) {
        start.push_back(0);  // NetCDF's dimension for a complex number's parts
        count.push_back(2);
    }
    if (!count.empty()) {
        check_hdf5(H5Sselect_hyperslab(space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr));
    }
    return {dataset, type, make_space(count), std::move(space)};
}

void write_all(std::span<const Transfer> transfers, std::span<const void*> values, hid_t list) {
#if H5_VERSION_GE(1, 14, 3)
    std::vector<hid_t> datasets;
    std::vector<hid_t> types;
    std::vector<hid_t> in_memory;
    std::vector<hid_t> in_file;
    for (const Transfer& each : transfers) {
        datasets.push_back(each.dataset);
        types.push_back(each.type);
        in_memory.push_back(each.in_memory);
        in_file.push_back(each.in_file);
    }
    check_hdf5(H5Dwrite_multi(transfers.size(), datasets.data(), types.data(), in_memory.data(),
                              in_file.data(), list, values.data()));
#else
    for (std::size_t i = 0; i < transfers.size(); ++i) {
        const Transfer& each = transfers[i];
        check_hdf5(H5Dwrite(each.dataset, each.type, each.in_memory, each.in_file, list, values[i]));
    }
#endif
}

}  // namespace slabio::detail
