#pragma once

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include <slabio/reader.hpp>
#include <slabio/shape.hpp>

namespace slabio::cli {

using Json = nlohmann::ordered_json;

inline Json to_json(const Shape& shape) {
    return std::vector<std::size_t>(shape.begin(), shape.end());
}

/// Null stands for contiguous storage.
inline Json chunks_to_json(const Shape& chunks) {
    return chunks.empty() ? Json() : to_json(chunks);
}

inline const char* state_name(FileState state) {
    constexpr std::array names{"complete", "partial", "open", "foreign"};
    return names.at(static_cast<std::size_t>(state));
}

inline const char* quality_name(StatsQuality quality) {
    constexpr std::array names{"exact", "bounds", "partial", "absent"};
    return names.at(static_cast<std::size_t>(quality));
}

inline void print(const Json& json) {
    fmt::print("{}\n", json.dump(2, ' ', false, Json::error_handler_t::replace));
}

}  // namespace slabio::cli
