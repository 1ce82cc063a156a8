// An HDF5 filter plugin for zstd, under its registered number: a chunk is one zstd frame.
#include <H5PLextern.h>
#include <zstd.h>

#include <cstddef>

namespace {

std::size_t filter(unsigned flags, std::size_t count, const unsigned* parameters, std::size_t bytes,
                   std::size_t* capacity, void** buffer) {
    const bool reverse = (flags & H5Z_FLAG_REVERSE) != 0;
    const std::size_t room = reverse ? ZSTD_getFrameContentSize(*buffer, bytes) : ZSTD_compressBound(bytes);
    void* result = H5allocate_memory(room, false);
    if (result == nullptr) {
        return 0;
    }
    const std::size_t size =
        reverse ? ZSTD_decompress(result, room, *buffer, bytes)
                : ZSTD_compress(result, room, *buffer, bytes, count > 0 ? static_cast<int>(*parameters) : 0);
    H5free_memory(*buffer);
    *buffer = result;
    *capacity = room;
    return ZSTD_isError(size) != 0 ? 0 : size;
}

const H5Z_class2_t zstd_class{H5Z_CLASS_T_VERS, 32015, 1, 1, "zstd", nullptr, nullptr, filter};

}  // namespace

H5PL_type_t H5PLget_plugin_type() {
    return H5PL_TYPE_FILTER;
}

const void* H5PLget_plugin_info() {
    return &zstd_class;
}
