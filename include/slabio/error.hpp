#pragma once

#include <stdexcept>
#include <string>

namespace slabio {

namespace detail {
struct Refusal;
}

/// What kind of thing went wrong. The numbers are stable.
enum class ErrorCode {
    invalid_argument = 1,  ///< a name, box, buffer or option that cannot be right
    schema_mismatch = 2,   ///< schemas differ between ranks, or from the resumed file's
    settings = 3,          ///< an unknown setting or a bad value
    io = 4,                ///< the file system or a format library failed
    bad_file = 5,          ///< not one of the formats, or damaged
    unsupported = 6,       ///< the format, or slabio, cannot hold or do this
    not_found = 7,         ///< no such file, variable or attribute
    exists = 8,            ///< `Mode::create_new` met a file
    locked = 9,            ///< another writer has the file
    missing_data = 10,     ///< cells that nobody wrote were asked for
    usage = 11,            ///< a call at the wrong time, or ranks in different collective calls
    rank_left = 12,        ///< an exception destroyed another rank's writer
    out_of_memory = 13,
    internal = 14,
    device = 15,  ///< a GPU or its driver failed
};

/// Every failure of slabio. The message names the file, variable, rank and cause, where they apply.
class Error : public std::runtime_error {
public:
    Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

    [[nodiscard]] ErrorCode code() const noexcept { return code_; }

private:
    ErrorCode code_;
};

}  // namespace slabio
