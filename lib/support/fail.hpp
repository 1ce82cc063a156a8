#pragma once

#include <fmt/format.h>

#include <exception>
#include <filesystem>
#include <new>
#include <string_view>
#include <utility>

#include <slabio/error.hpp>

namespace slabio::detail {

template <class... Arguments>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    throw Error(code, fmt::format(format, std::forward<Arguments>(arguments)...));
}

inline void throw_if_any(const Error* error) {
    if (error != nullptr) {
        throw Error(*error);
    }
}

/// The exception being handled, as an `Error` whose message starts with `place`, if there is one.
inline Error current_error(std::string_view place = {}) {
    const std::string prefix = place.empty() ? "" : fmt::format("{}: ", place);
    try {
        throw;
    } catch (const Error& error) {
        return {error.code(), prefix + error.what()};
    } catch (const std::bad_alloc&) {
        return {ErrorCode::out_of_memory, prefix + "out of memory"};
    } catch (const std::filesystem::filesystem_error& error) {
        return {ErrorCode::io, prefix + error.what()};
    } catch (const std::exception& error) {
        return {ErrorCode::internal, prefix + error.what()};
    }
}

/// Runs `work`, and starts the message of any failure with `place`.
template <class Work>
decltype(auto) at(std::string_view place, Work&& work) {
    try {
        return std::forward<Work>(work)();
    } catch (const std::exception&) {
        throw current_error(place);
    }
}

}  // namespace slabio::detail
