#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <slabio/shape.hpp>

namespace slabio::detail {

/// The language whose words, order of dimensions and first index a message uses.
enum class Notation { cpp, c, fortran };

/// While it lives, this thread's messages are in a notation.
class Speaking {
public:
    explicit Speaking(Notation notation) : outer_(std::exchange(current(), notation)) {}
    ~Speaking() { current() = outer_; }
    Speaking(const Speaking&) = delete;
    Speaking& operator=(const Speaking&) = delete;

    static Notation now() { return current(); }
    static bool fortran() { return now() == Notation::fortran; }

private:
    static Notation& current() {
        thread_local Notation notation = Notation::cpp;
        return notation;
    }

    Notation outer_;
};

/// An index as the caller wrote it. One that was below the first comes back as such.
inline std::int64_t spoken_index(std::size_t index) {
    return static_cast<std::int64_t>(index + (Speaking::fortran() ? 1 : 0));
}

/// The place of dimension `d` of `dimensions` in the caller's order, from 0. It is its own inverse.
inline std::size_t spoken_place(std::size_t d, std::size_t dimensions) {
    return Speaking::fortran() ? dimensions - 1 - d : d;
}

/// From C order to the caller's, or back.
inline Shape spoken_shape(const Shape& shape) {
    Shape spoken = shape;
    for (std::size_t d = 0; d < shape.size(); ++d) {
        spoken[spoken_place(d, shape.size())] = shape[d];
    }
    return spoken;
}

inline std::string_view spoken_words(std::string_view cpp, std::string_view c, std::string_view fortran) {
    if (Speaking::fortran()) {
        return fortran;
    }
    return Speaking::now() == Notation::c ? c : cpp;
}

}  // namespace slabio::detail
