#include "formats/hdf5/driver.hpp"

#include <new>
#include <utility>

namespace slabio::detail {
namespace {

struct DriverFile {
    H5FD_t common;  ///< HDF5's own part, which must come first
    Medium* medium;
    haddr_t end_in_use;
};

DriverFile& own(H5FD_t* file) {
    return *reinterpret_cast<DriverFile*>(file);
}

const DriverFile& own(const H5FD_t* file) {
    return *reinterpret_cast<const DriverFile*>(file);
}

/// It asks for no caching, so that the medium sees each chunk within the call that moves it.
H5FD_class_t driver_class() {
    H5FD_class_t driver{};
#ifdef H5FD_CLASS_VERSION
    driver.version = H5FD_CLASS_VERSION;
    driver.value = 487;  // Any that HDF5 leaves to others: no file stores it.
#endif
    driver.name = "slabio";
    driver.maxaddr = INT64_MAX;
    driver.fc_degree = H5F_CLOSE_STRONG;
    driver.fapl_size = sizeof(void*);
    driver.open = [](const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*most*/) {
        Medium* medium = *static_cast<Medium* const*>(H5Pget_driver_info(access));
        // HDF5 would open the files behind a virtual dataset or an external link here too.
        auto* file = medium->is_open ? nullptr : new (std::nothrow) DriverFile{{}, medium, 0};
        medium->is_open = medium->is_open || file != nullptr;
        return reinterpret_cast<H5FD_t*>(file);
    };
    driver.close = [](H5FD_t* file) {
        own(file).medium->is_open = false;
        delete &own(file);
        return 0;
    };
    driver.query = [](const H5FD_t* /*file*/, unsigned long* features) {
        // H5Fincrement_filesize insists on the last.
        *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_SUPPORTS_SWMR_IO;
        return 0;
    };
    driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t kind) {
        const auto& steering = own(file).medium->steering;
        return kind == H5FD_MEM_DRAW && steering && steering->replaced_end > 0
                   ? haddr_t{steering->replaced_end}
                   : own(file).end_in_use;
    };
    driver.alloc = [](H5FD_t* file, H5FD_mem_t kind, hid_t /*transfer*/, hsize_t size) {
        const auto& steering = own(file).medium->steering;
        return kind == H5FD_MEM_DRAW && steering
                   ? haddr_t{steering->next_address()}
                   : std::exchange(own(file).end_in_use, own(file).end_in_use + size);
    };
    driver.free = [](H5FD_t* file, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t offset, hsize_t size) {
        if (auto& steering = own(file).medium->steering; kind == H5FD_MEM_DRAW && steering) {
            steering->replaced_end = 0;
        } else if (offset + size == own(file).end_in_use) {
            own(file).end_in_use = std::max<haddr_t>(offset, own(file).medium->least_end);
        }
        return 0;
    };
    driver.set_eoa = [](H5FD_t* file, H5FD_mem_t /*kind*/, haddr_t end) {
        own(file).end_in_use = std::max<haddr_t>(end, own(file).medium->least_end);
        return 0;
    };
    driver.get_eof = [](const H5FD_t* file, H5FD_mem_t /*kind*/) { return haddr_t{own(file).medium->end}; };
    driver.truncate = [](H5FD_t* file, hid_t /*transfer*/, hbool_t /*closing*/) {
        own(file).medium->end = own(file).end_in_use;
        return 0;
    };
    driver.read = [](H5FD_t* file, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t offset, std::size_t size,
                     void* bytes) {
        return own(file).medium->read(offset, {static_cast<std::byte*>(bytes), size}, kind == H5FD_MEM_DRAW)
                   ? 0
                   : -1;
    };
    driver.write = [](H5FD_t* file, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t offset, std::size_t size,
                      const void* bytes) {
        if (kind == H5FD_MEM_SUPER) {
            own(file).medium->declared_end = own(file).end_in_use;
        }
        own(file).medium->write(offset, {static_cast<const std::byte*>(bytes), size}, kind == H5FD_MEM_DRAW);
        return 0;
    };
    const H5FD_mem_t free_lists[] = H5FD_FLMAP_DICHOTOMY;  // NOLINT(modernize-avoid-c-arrays): HDF5's macro
    std::ranges::copy(free_lists, std::begin(driver.fl_map));
    driver.fl_map[H5FD_MEM_GHEAP] = H5FD_MEM_GHEAP;  // so that no chunk is given a heap's place
    return driver;
}

}  // namespace

Medium::Medium() {
    const QuietHdf5 quiet;
    const H5FD_class_t description = driver_class();
    driver_ = Handle(H5FDregister(&description));
}

Handle Medium::access() {
    const QuietHdf5 quiet;
    Handle access(H5Pcreate(H5P_FILE_ACCESS));
    const Medium* self = this;
    check_hdf5(H5Pset_driver(access, driver_, &self));
    return access;
}

Handle Medium::access_to_read() {
    const QuietHdf5 quiet;
    Handle list = access();
    H5AC_cache_config_t cache{};
    cache.version = H5AC__CURR_CACHE_CONFIG_VERSION;
    check_hdf5(H5Pget_mdc_config(list, &cache));
    cache.initial_size = cache.max_size / 4;
    check_hdf5(H5Pset_mdc_config(list, &cache));
    return list;
}

}  // namespace slabio::detail
