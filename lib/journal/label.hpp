#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include <slabio/reader.hpp>

namespace slabio::detail {

/// The version of the label, the journal and the index.
inline constexpr unsigned format_version = 5;

/// What marks a file as slabio's, and says where its records are: in the journal while it is open, and
/// otherwise in the file.
struct Label {
    std::uint64_t id = 0;  ///< drawn anew whenever a closed file is opened for writing
    FileState state = FileState::open;
    unsigned version = format_version;
};

std::uint64_t random_id();

/// Always of one length, so that it can be replaced in place.
std::string to_text(const Label& label);
/// Nothing if the text is no label. Throws if it is one of a later version.
std::optional<Label> parse_label(const std::string& text);

}  // namespace slabio::detail
