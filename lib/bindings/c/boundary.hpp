#pragma once

#include <mpi.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <slabio/slabio.h>
#include <slabio/slabio.hpp>

#include "support/fail.hpp"
#include "support/notation.hpp"

namespace slabio::detail {

/// Keeps the message of the exception being handled, for `slabio_last_error`.
slabio_status status_of_failure() noexcept;

/// The body of a C function.
template <class Work>
slabio_status guarded(Work&& work) noexcept {
    try {
        const Speaking speaking(Notation::c);
        work();
        return SLABIO_OK;
    } catch (...) {
        return status_of_failure();
    }
}

template <class T>
T& required(T* pointer, std::string_view name) {
    if (pointer == nullptr) {
        fail(ErrorCode::invalid_argument, "the argument `{}` is null", name);
    }
    return *pointer;
}

inline std::string required_text(const char* text, std::string_view name) {
    return &required(text, name);
}

inline std::string optional_text(const char* text) {
    return text == nullptr ? "" : text;
}

/// It may be null only if it is empty.
template <class T>
std::span<T> required_array(T* first, std::size_t count, std::string_view name) {
    return {count == 0 ? first : &required(first, name), count};
}

/// A C constant as the C++ one of the same number.
template <class Enum>
Enum enum_from(int value, Enum last, std::string_view name) {
    if (value < 0 || value > static_cast<int>(last)) {
        fail(ErrorCode::invalid_argument, "{} is no {} of slabio's", value, name);
    }
    return static_cast<Enum>(value);
}

inline Type type_from(slabio_type type) {
    return enum_from(type, Type::character, "type");
}

inline Notation notation_from(slabio_order order) {
    return enum_from(order, SLABIO_ORDER_FORTRAN, "order") == SLABIO_ORDER_C ? Notation::c
                                                                             : Notation::fortran;
}

// A rank whose arguments to a collective call cannot even be converted must still join it, or the others
// would hang.

/// Collective, for a call that opens a file: runs `convert`, and throws on every rank if it does on any.
void convert_together(MPI_Comm comm, const char* path, const std::function<void()>& convert);

/// For any other call: what `convert` throws, to be handed to `Refusal`.
std::optional<Error> fault_of(const std::function<void()>& convert);

/// Collective calls that only make every rank throw `fault`.
struct Refusal {
    static void define(Writer& writer, const Error& fault);
    static void append(Writer& writer, const Error& fault);
    static void rewind(Writer& writer, const Error& fault);
    static void plan(Writer& writer, const Error& fault);
    static void put_strings(Writer& writer, const Error& fault);
    static void put_all(Writer& writer, const Error& fault);
    static void put_reduced(Writer& writer, std::optional<MPI_Comm> group, const Error& fault);
    static void get_all(const Reader& reader, const Error& fault);
    static void window(const Neighbourhood& neighbourhood, const Error& fault);
    /// What the destructor does, with an exception unwinding or without. It throws nothing.
    static void leave(Writer& writer, bool has_exception);
};

}  // namespace slabio::detail
