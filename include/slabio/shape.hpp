#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <type_traits>
#include <vector>

#include <slabio/error.hpp>

namespace slabio {

inline constexpr std::size_t max_dimensions = 8;

/// Up to eight lengths or indices, in C order. Built from any integers; negative ones throw.
class Shape {
public:
    Shape() = default;

    template <std::integral First, std::integral... Rest>
    Shape(First first, Rest... rest) {
        push_back(first);
        (push_back(rest), ...);
    }

    template <std::integral Integer>
    Shape(const std::vector<Integer>& values) {
        for (const Integer value : values) {
            push_back(value);
        }
    }

    template <std::integral Integer>
    void push_back(Integer value) {
        if constexpr (std::is_signed_v<Integer>) {
            if (value < 0) {
                refuse_negative(value);
            }
        }
        if (size_ == max_dimensions) {
            refuse_more_dimensions();
        }
        values_[size_++] = static_cast<std::size_t>(value);
    }

    /// Drops the last dimension, which must exist.
    void pop_back() noexcept { values_[--size_] = 0; }

    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
    [[nodiscard]] const std::size_t* data() const noexcept { return values_.data(); }
    [[nodiscard]] const std::size_t* begin() const noexcept { return data(); }
    [[nodiscard]] const std::size_t* end() const noexcept { return data() + size_; }
    std::size_t& operator[](std::size_t d) noexcept { return values_[d]; }
    const std::size_t& operator[](std::size_t d) const noexcept { return values_[d]; }

    /// The product of the lengths; 1 for a scalar. Throws if it overflows.
    [[nodiscard]] std::size_t cells() const {
        std::size_t product = 1;
        bool overflow = false;
        for (const std::size_t length : *this) {
            if (length == 0) {
                return 0;
            }
            overflow = __builtin_mul_overflow(product, length, &product) || overflow;
        }
        if (overflow) {
            refuse_overflow();
        }
        return product;
    }

    friend bool operator==(const Shape& a, const Shape& b) noexcept {
        return std::equal(a.begin(), a.end(), b.begin(), b.end());
    }

private:
    [[noreturn]] static void refuse_negative(long long value);
    [[noreturn]] static void refuse_more_dimensions();
    [[noreturn]] static void refuse_overflow();

    std::array<std::size_t, max_dimensions> values_{};
    std::size_t size_ = 0;
};

/// The cells from `start` up to `start + count` in every dimension. `Box{}` is a scalar's one cell.
struct Box {
    Shape start{};
    Shape count{};

    [[nodiscard]] std::size_t cells() const { return count.cells(); }

    friend bool operator==(const Box&, const Box&) = default;
};

/// The box that covers an array of this shape.
inline Box whole(const Shape& shape) {
    Box box{shape, shape};
    for (std::size_t d = 0; d < shape.size(); ++d) {
        box.start[d] = 0;
    }
    return box;
}

/// "12288 × 12288"
std::string to_string(const Shape& shape);
/// "[96:192, 0:96]"
std::string to_string(const Box& box);

}  // namespace slabio
