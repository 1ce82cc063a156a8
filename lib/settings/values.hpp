#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <slabio/chunking.hpp>

namespace slabio::detail {

// A setting's value as text, from whatever source. Case and surrounding blanks do not matter.
// Bad text throws, saying what was expected.

/// Another spelling of the choice at `index`.
struct Alias {
    std::string_view spelling;
    std::size_t index;
};

/// The index of the choice that `text` spells. Choices and aliases are in lower case.
std::size_t parse_choice(std::string_view text, std::span<const std::string_view> choices,
                         std::span<const Alias> aliases = {});
bool parse_flag(std::string_view text);
std::size_t parse_count(std::string_view text, std::size_t least, std::size_t most);
/// Empty for "auto".
std::optional<std::size_t> parse_count_or_auto(std::string_view text, std::size_t least, std::size_t most);
/// Seconds, such as "0.5".
double parse_interval(std::string_view text);
/// "65536", "64 MiB", "64MB" (powers of 1000) or "1.5G" (powers of 1024).
std::size_t parse_bytes(std::string_view text);
/// "512,256", "512x256" or "[512, 256]".
Shape parse_shape(std::string_view text);
ChunkSize parse_chunk_size(std::string_view text);

// The same values as TOML.

std::string quoted(std::string_view text);
std::string print_count_or_auto(std::optional<std::size_t> count);
std::string print_bytes(std::size_t bytes);
std::string print_chunk_size(const ChunkSize& size);

}  // namespace slabio::detail
