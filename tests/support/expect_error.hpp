#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <initializer_list>
#include <string_view>

#include <slabio/error.hpp>

namespace slabio::test {

/// Whether `call` throws an `Error` with this code and all of `parts` in its message.
inline testing::AssertionResult throws(ErrorCode code, std::initializer_list<std::string_view> parts,
                                       const std::function<void()>& call) {
    try {
        call();
    } catch (const Error& error) {
        bool matches = error.code() == code;
        for (const std::string_view part : parts) {
            matches = matches && std::string_view(error.what()).find(part) != std::string_view::npos;
        }
        return (matches ? testing::AssertionSuccess() : testing::AssertionFailure())
               << "code " << static_cast<int>(error.code()) << ": " << error.what();
    }
    return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace slabio::test
