// Values that a call cannot take. Each call has an overload for them, so that the compiler quotes one of the
// lines below, and does not list why every other overload failed.
#pragma once

#include <concepts>
#include <type_traits>

#include <slabio/view.hpp>

namespace slabio::detail {

template <class Values>
concept Pointer = std::is_pointer_v<Values>;

template <class Values, class T>
concept BufferOfOther = Buffer<Values> && !BufferOf<Values, T>;

template <class Values>
concept NoValues = !Buffer<Values> && !Pointer<Values> && !std::convertible_to<const Values&, AnyView>;

template <class T>
struct WrongValues {
    template <BufferOfOther<T> Values>
    WrongValues(const Values&) = delete;  // The values must have the variable's type: convert them first.

    template <Pointer Values>
    WrongValues(const Values&) = delete;  // A pointer has no length: pass std::span(pointer, count).

    template <NoValues Values>
    WrongValues(const Values&) = delete;  // The values must be a contiguous range of numbers, or a view.

    template <BufferOf<T> Values>
    WrongValues(const Values&) = delete;  // A batch refers to its values, so they cannot be a temporary.
};

/// As a parameter, it leaves `T` to the variable.
template <class T>
using WrongValuesFor = std::type_identity_t<WrongValues<T>>;

}  // namespace slabio::detail
