#include "formats/filters.hpp"

#include <fmt/ranges.h>
#include <netcdf.h>

#include <map>

#include "formats/hdf5/handle.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

bool is_available(unsigned filter) {
    const QuietHdf5 quiet;
    const auto id = static_cast<H5Z_filter_t>(filter);
    // NetCDF-C, when it starts, adds its own folder of plugins.
    return H5Zfilter_avail(id) > 0 || (nc_initialize() == NC_NOERR && H5Zfilter_avail(id) > 0);
}

}  // namespace

Filters filters_for(const CompressionSettings& compression) {
    if (compression.codec == Codec::none) {
        return {};
    }
    const unsigned codec = compression.codec == Codec::zstd ? zstd_filter : deflate_filter;
    return compression.shuffle ? Filters{shuffle_filter, codec} : Filters{codec};
}

unsigned level_of(const CompressionSettings& compression) {
    constexpr std::size_t highest_deflate = 9;
    const std::size_t level = compression.level.value_or(compression.codec == Codec::zstd ? 3 : 1);
    if (compression.codec == Codec::deflate && (level < 1 || level > highest_deflate)) {
        fail(ErrorCode::settings, "compression.level is {}, but deflate has the levels 1 to 9", level);
    }
    return static_cast<unsigned>(level);
}

std::string names_of(const Filters& filters) {
    const std::map<unsigned, std::string> known{{deflate_filter, "deflate"},
                                                {shuffle_filter, "shuffle"},
                                                {H5Z_FILTER_FLETCHER32, "fletcher32"},
                                                {H5Z_FILTER_SZIP, "szip"},
                                                {zstd_filter, "zstd"}};
    std::vector<std::string> names;
    for (const unsigned filter : filters) {
        names.push_back(known.contains(filter) ? known.at(filter) : fmt::format("filter {}", filter));
    }
    return fmt::format("{}", fmt::join(names, ", "));
}

void check_available(const Filters& filters) {
    for (const unsigned filter : filters) {
        if (!is_available(filter)) {
            fail(ErrorCode::unsupported,
                 "HDF5 has no plugin for {}; install one, and name its folder in HDF5_PLUGIN_PATH",
                 names_of({filter}));
        }
    }
}

}  // namespace slabio::detail
