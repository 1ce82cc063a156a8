#include "formats/filters.hpp"

#include <fmt/ranges.h>

#include <map>

#include "formats/built.hpp"
#include "formats/libraries.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

constexpr unsigned fletcher32_filter = 3;
constexpr unsigned szip_filter = 4;

bool is_available([[maybe_unused]] unsigned filter) {
    if constexpr (has_hdf5_library) {
        return hdf5_has_filter(filter);
    }
    return true;  // CDF-5 refuses compression, with a better reason.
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
                                                {fletcher32_filter, "fletcher32"},
                                                {szip_filter, "szip"},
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
