#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include <slabio/settings.hpp>

namespace slabio::detail {

/// By key, such as "write.buffer" or "mpi_hints.striping_unit".
using Comments = std::map<std::string, std::string, std::less<>>;

/// Any text as lines of comment.
std::string as_comment(std::string_view text);

/// Like `to_toml`, with each comment above its key. It leaves out the keys that have their default and no
/// comment, so that a program's own choices for those still hold.
std::string commented_toml(const Settings& settings, const Comments& comments);

/// Like `to_toml`, but a key that has its default and was not `chosen` is a comment, for the same reason.
std::string toml_to_start_from(const Settings& settings, const std::set<std::string>& chosen);

}  // namespace slabio::detail
