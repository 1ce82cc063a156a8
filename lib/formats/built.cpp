#include "formats/built.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "formats/libraries.hpp"
#include "support/fail.hpp"
#include "support/spelling.hpp"

namespace slabio::detail {
namespace {

template <Format Kind>
std::unique_ptr<MetadataEditor> edit_with_hdf5(const MetadataEditor::Request& request) {
    return edit_hdf5(request, Kind);
}

[[noreturn]] void refuse_absent(Format format) {
    std::vector<std::string> others;
    for (const auto& [each, extension, built] : {std::tuple(Format::netcdf4, ".nc", has_netcdf4),
                                                 {Format::hdf5, ".h5", has_hdf5},
                                                 {Format::cdf5, ".cdf5", has_cdf5}}) {
        if (built) {
            others.push_back(fmt::format("{} ({})", title_of(each), extension));
        }
    }
    fail(ErrorCode::unsupported,
         "this slabio was built without {}, and has only {}; build it with -DSLABIO_{}=ON", title_of(format),
         fmt::join(others, " and "), upper_case(to_string(format)));
}

}  // namespace

Library library_for(Format format) {
    if constexpr (has_netcdf4) {
        // NetCDF-C cannot change a file in memory, nor add a step without writing to it, and tells no
        // addresses. So it only judges names, and HDF5 makes, changes and reads NetCDF-4 files.
        if (format == Format::netcdf4) {
            return {create_netcdf4, create_with_netcdf_c,
                    read_netcdf4,   edit_with_hdf5<Format::netcdf4>,
                    amend_hdf5,     adopt_hdf5};
        }
    }
    if constexpr (has_hdf5) {
        if (format == Format::hdf5) {
            return {create_hdf5, create_hdf5, read_hdf5, edit_with_hdf5<Format::hdf5>,
                    amend_hdf5,  adopt_hdf5};
        }
    }
    if constexpr (has_cdf5) {
        if (format == Format::cdf5) {
            return {create_cdf5, create_cdf5, read_cdf5, edit_cdf5, amend_cdf5, adopt_cdf5};
        }
    }
    refuse_absent(format);
}

// Without HDF5, the classic formats refuse compression, with a better reason.
void check_available([[maybe_unused]] const Filters& filters) {
    if constexpr (has_hdf5_library) {
        if (const auto absent = std::ranges::find_if_not(filters, hdf5_has_filter); absent != filters.end()) {
            fail(ErrorCode::unsupported,
                 "HDF5 has no plugin for {}; install one, and name its folder in HDF5_PLUGIN_PATH",
                 names_of({*absent}));
        }
    }
}

}  // namespace slabio::detail
