#include "formats/filters.hpp"

#include <fmt/ranges.h>

#include <map>

#include "support/fail.hpp"

namespace slabio::detail {
namespace {

constexpr unsigned fletcher32_filter = 3;
constexpr unsigned szip_filter = 4;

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

}  // namespace slabio::detail
