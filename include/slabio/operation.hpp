#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>

#include <slabio/view.hpp>

namespace slabio {

/// The operations that MPI has. The last five are for integers, and complex numbers have only the first two.
enum class Builtin { sum, product, min, max, logical_and, logical_or, bit_and, bit_or, bit_xor };

inline constexpr std::array<std::string_view, 9> builtin_names{
    "sum", "product", "min", "max", "logical_and", "logical_or", "bit_and", "bit_or", "bit_xor"};

/// The lesser of two values. Of a NaN and a number, it may be either.
struct Min {
    template <std::totally_ordered T>
    constexpr T operator()(const T& a, const T& b) const {
        return b < a ? b : a;
    }
};

/// The greater of two values. Of a NaN and a number, it may be either.
struct Max {
    template <std::totally_ordered T>
    constexpr T operator()(const T& a, const T& b) const {
        return a < b ? b : a;
    }
};

/// One operand of an operation on many elements, where it lies: in the caller's memory, or in a buffer.
template <class T>
struct Operand {
    T* first = nullptr;
    std::ptrdiff_t stride = 1;  ///< in elements
    std::size_t count = 0;

    [[nodiscard]] std::size_t size() const noexcept { return count; }
    T& operator[](std::size_t i) const noexcept { return first[static_cast<std::ptrdiff_t>(i) * stride]; }
};

/// An operation on elements whose type is known only at run time.
struct AnyOperation {
    /// Sets each of `count` elements on the right to `left ∘ right`. The strides are in elements.
    using Function = std::function<void(const void* left, std::ptrdiff_t left_stride, void* right,
                                        std::ptrdiff_t right_stride, std::size_t count)>;

    AnyOperation(Builtin which) : builtin(which) {}
    /// For elements of `bytes`, which must start on multiples of `aligned_to`: a power of two, up to 64.
    AnyOperation(Function own, std::size_t bytes, std::size_t aligned_to)
        : function(std::move(own)), element_bytes(bytes), alignment(aligned_to) {}

    std::optional<Builtin> builtin{};
    Function function{};
    std::size_t element_bytes = 0;
    std::size_t alignment = 1;
};

namespace detail {

template <class Op, class T>
concept CombinesElements = std::is_invocable_r_v<T, Op&, const T&, const T&>;
template <class Op, class T>
concept CombinesOperands = std::invocable<Op&, Operand<const T>, Operand<T>>;

template <class Op, class T, template <class> class Standard>
concept IsStandard = OneOf<Op, Standard<void>, Standard<T>>;

template <class T, class Op>
constexpr std::optional<Builtin> builtin_for() {
    constexpr bool integers = std::integral<T>;
    // In the order of `Builtin`.
    constexpr std::array<bool, builtin_names.size()> matches{IsStandard<Op, T, std::plus>,
                                                             IsStandard<Op, T, std::multiplies>,
                                                             std::same_as<Op, Min>,
                                                             std::same_as<Op, Max>,
                                                             integers && IsStandard<Op, T, std::logical_and>,
                                                             integers && IsStandard<Op, T, std::logical_or>,
                                                             IsStandard<Op, T, std::bit_and>,
                                                             IsStandard<Op, T, std::bit_or>,
                                                             IsStandard<Op, T, std::bit_xor>};
    for (std::size_t i = 0; i < matches.size(); ++i) {
        if (Element<T> && matches.at(i)) {
            return static_cast<Builtin>(i);
        }
    }
    return std::nullopt;
}

}  // namespace detail

/// An associative operation, which need not be commutative: a `T(T left, T right)`, or a
/// `void(Operand<const T> left, Operand<T> right)` that sets each `right[i]` to `left[i] ∘ right[i]`.
template <class Op, class T>
concept OperationOn = detail::CombinesElements<Op, T> || detail::CombinesOperands<Op, T>;

/// `std::plus`, `multiplies`, `logical_and`, `logical_or`, `bit_and`, `bit_or` or `bit_xor`, `slabio::Min` or
/// `slabio::Max`, where MPI has that for `T`.
template <class Op, class T>
concept BuiltinOn = detail::CombinesElements<Op, T> &&
    (detail::builtin_for<T, std::remove_cvref_t<Op>>().has_value());

namespace detail {

template <class T, class Op>
void combine_operands(Op& op, Operand<const T> left, Operand<T> right) {
    if constexpr (!CombinesElements<Op, T>) {
        op(left, right);
    } else if (left.stride == 1 && right.stride == 1) {
        for (std::size_t i = 0; i < right.count; ++i) {  // This loop can be vectorised.
            right.first[i] = static_cast<T>(op(left.first[i], std::as_const(right.first[i])));
        }
    } else {
        for (std::size_t i = 0; i < right.count; ++i) {
            right[i] = static_cast<T>(op(left[i], std::as_const(right[i])));
        }
    }
}

/// It refers to `op`.
template <class T, class Op>
AnyOperation operation_on(Op& op) {
    if constexpr (BuiltinOn<Op, T>) {
        return *builtin_for<T, std::remove_cvref_t<Op>>();
    } else {
        const auto function = [&op](const void* left, std::ptrdiff_t left_stride, void* right,
                                    std::ptrdiff_t right_stride, std::size_t count) {
            combine_operands<T>(op, {static_cast<const T*>(left), left_stride, count},
                                {static_cast<T*>(right), right_stride, count});
        };
        return {function, sizeof(T), alignof(T)};
    }
}

}  // namespace detail
}  // namespace slabio
