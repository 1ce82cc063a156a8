#pragma once

#include <mpi.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <slabio/shape.hpp>
#include <slabio/types.hpp>

namespace slabio {

/// Up to eight distances between neighbouring elements, in C order. They may be negative, or 0.
class Strides {
public:
    Strides() = default;

    template <std::integral First, std::integral... Rest>
    Strides(First first, Rest... rest) {
        push_back(first);
        (push_back(rest), ...);
    }

    template <std::integral Integer>
    Strides(const std::vector<Integer>& values) {
        for (const Integer value : values) {
            push_back(value);
        }
    }

    template <std::integral Integer>
    void push_back(Integer value) {
        if (!std::in_range<std::ptrdiff_t>(+value)) {
            throw Error(ErrorCode::invalid_argument, "a stride of " + std::to_string(value) + " overflows");
        }
        bits_.push_back(static_cast<std::size_t>(value));
    }

    [[nodiscard]] std::size_t size() const noexcept { return bits_.size(); }
    std::ptrdiff_t operator[](std::size_t d) const noexcept { return static_cast<std::ptrdiff_t>(bits_[d]); }

private:
    Shape bits_;
};

namespace detail {

class Arrangement;

/// A sequence of bytes, and where in memory they lie.
struct Memory {
    std::intptr_t address = 0;
    std::size_t bytes = 0;
    std::shared_ptr<const Arrangement> arrangement{};  ///< null: end to end
    std::size_t skip = 0;                              ///< bytes of the arrangement before the first
};

}  // namespace detail

/// A sequence of elements in the caller's memory, of a type known only at run time. It owns none of them.
/// What is wrong with a view is reported by the call that uses it, so that a collective call can tell all
/// ranks.
class AnyView {
public:
    /// `size` elements, end to end.
    AnyView(Type type, const void* data, std::size_t size, bool writable = false);

    /// The strides count in units of `stride_bytes`.
    static AnyView strided(Type type, const void* data, const Shape& shape, const Strides& strides,
                           std::size_t stride_bytes, bool writable = false);
    /// The same for items that are each `item_size` elements, end to end.
    static AnyView strided_items(Type type, std::size_t item_size, const void* data, const Shape& shape,
                                 const Strides& strides, std::size_t stride_bytes, bool writable = false);
    /// The views' elements, one view after another.
    static AnyView joined(Type type, std::span<const AnyView> views);
    static AnyView of_datatype(Type type, const void* data, std::size_t count, MPI_Datatype datatype,
                               bool writable = false);

    /// Integers that stand for true and false, as `int8`: any but 0 is 1.
    static AnyView of_truths(const AnyView& integers);

    /// The same elements, in a GPU's memory: see `slabio::on_device`.
    static AnyView on_device(AnyView view, void* stream) {
        view.stream_ = stream;
        return view;
    }

    [[nodiscard]] Type type() const noexcept { return type_; }
    /// The number of elements.
    [[nodiscard]] std::size_t size() const noexcept { return size_; }
    /// Whether it can be read into: it was made from memory that is not const.
    [[nodiscard]] bool writable() const noexcept { return writable_; }
    /// The stream that `on_device` was given.
    [[nodiscard]] const std::optional<void*>& stream() const noexcept { return stream_; }
    /// Throws if the view is faulty.
    [[nodiscard]] const detail::Memory& memory() const;

private:
    template <class Build>
    static AnyView built(Type type, bool writable, Build build);

    Type type_;
    bool writable_;
    std::size_t size_;
    detail::Memory memory_;
    std::shared_ptr<const Error> fault_;
    std::optional<void*> stream_;
};

/// What a view can hold: an `Element` or, for reductions and windows, any struct that is copied as its bytes.
template <class T>
concept Plain = std::is_trivially_copyable_v<T> && std::same_as<T, std::decay_t<T>>;

namespace detail {

/// A struct goes through an `AnyView` as its bytes.
template <Plain T>
inline constexpr Type carrier_type = [] {
    if constexpr (Element<T>) {
        return type_of<T>;
    } else {
        return Type::uint8;
    }
}();
template <Plain T>
inline constexpr std::size_t carrier_size = sizeof(T) / size_of(carrier_type<T>);

template <class Range, class T>
concept RangeOf = BufferOf<Range, T> ||
    (std::ranges::contiguous_range<Range>&& std::ranges::sized_range<Range>&&
         std::same_as<std::ranges::range_value_t<Range>, T>);

/// No temporary that owns its elements.
template <class Values>
concept Lasting = std::ranges::borrowed_range<Values> || !std::ranges::range<Values>;

}  // namespace detail

/// A sequence of `T` in the caller's memory.
template <Plain T>
struct View : AnyView {
    using Value = T;

    explicit View(AnyView view) : AnyView(std::move(view)) {}

    View(T* data, std::size_t size) : View(data, size, true) {}
    View(const T* data, std::size_t size) : View(data, size, false) {}

    /// A contiguous range that outlives the view.
    template <detail::RangeOf<T> Range>
    requires std::ranges::borrowed_range<Range>
    // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): a view is no range
    View(Range&& range)
        : View(std::ranges::data(range), std::ranges::size(range),
               std::ranges::output_range<Range, std::ranges::range_value_t<Range>>) {}

    /// The number of `T`.
    [[nodiscard]] std::size_t size() const noexcept { return AnyView::size() / detail::carrier_size<T>; }

private:
    View(const void* data, std::size_t size, bool writable)
        : AnyView(detail::carrier_type<T>, data, size * detail::carrier_size<T>, writable) {}
};

/// A view or a contiguous range of `T`.
template <class Values, class T>
concept SequenceOf = detail::RangeOf<Values, T> || std::derived_from<std::remove_cvref_t<Values>, View<T>>;

/// What holds the values of a variable of `T`: a contiguous range or a view.
template <class Values, class T>
concept ValuesOf = BufferOf<Values, T> ||
    (std::derived_from<std::remove_cvref_t<Values>, AnyView>&&
         type_of<typename std::remove_cvref_t<Values>::Value> == type_of<T>);

/// Element [i, j, …] is `first[i * strides[0] + j * strides[1] + …]`. They follow one another in C order.
template <class T>
View<std::remove_const_t<T>> strided(T* first, const Shape& shape, const Strides& strides) {
    using Value = std::remove_const_t<T>;
    return View<Value>(AnyView::strided_items(detail::carrier_type<Value>, detail::carrier_size<Value>, first,
                                              shape, strides, sizeof(T), !std::is_const_v<T>));
}

/// A contiguous range of `bool`, as the values of a variable of booleans.
template <std::ranges::contiguous_range Range>
requires std::ranges::borrowed_range<Range> && std::same_as < std::ranges::range_value_t<Range>,
bool > View<std::int8_t> truths(Range&& range) {
    return View<std::int8_t>(
        AnyView::of_truths({Type::uint8, std::ranges::data(range), std::ranges::size(range),
                            std::ranges::output_range<Range, bool>}));
}

/// One member of each struct in a contiguous range: `member(particles, &Particle::mass)`.
template <std::ranges::contiguous_range Range, Plain T, class Struct>
requires std::ranges::borrowed_range<Range> View<T> member(Range&& structs, T Struct::*field) {
    auto* data = std::ranges::data(structs);
    const std::size_t size = std::ranges::size(structs);
    return View<T>(AnyView::strided_items(detail::carrier_type<T>, detail::carrier_size<T>,
                                          size > 0 ? &(data->*field) : nullptr, size, 1, sizeof(*data),
                                          !std::is_const_v<std::remove_pointer_t<decltype(data)>>));
}

/// Separately allocated ranges, or views, one after another.
template <class T, class Parts = std::initializer_list<View<std::remove_const_t<T>>>>
requires(std::ranges::borrowed_range<Parts> || detail::Lasting<std::ranges::range_value_t<Parts>>)
    View<std::remove_const_t<T>> segments(Parts&& parts) {
    using Value = std::remove_const_t<T>;
    std::vector<AnyView> views;
    views.reserve(std::ranges::size(parts));
    for (auto&& part : parts) {
        views.push_back(View<Value>(part));
    }
    return View<Value>(AnyView::joined(detail::carrier_type<Value>, views));
}

/// `count` items of an MPI datatype that is made of `T`, of a complex `T`'s parts, or of `MPI_BYTE`, as a
/// struct's must be. The datatype need not be committed, and may be freed at once.
template <class T>
View<std::remove_const_t<T>> datatype_view(T* data, std::integral auto count, MPI_Datatype datatype) {
    using Value = std::remove_const_t<T>;
    return View<Value>(AnyView::of_datatype(detail::carrier_type<Value>, data, Shape(count)[0], datatype,
                                            !std::is_const_v<T>));
}

/// Elements in CUDA device memory, or managed memory, that the work queued on `stream` makes. That is a
/// `cudaStream_t`; null is the legacy default stream. Their statistics are taken there, by the GPU.
template <Plain T>
View<T> on_device(const View<T>& view, void* stream = nullptr) {
    return View<T>(AnyView::on_device(view, stream));
}
template <class T, std::size_t Extent>
View<std::remove_const_t<T>> on_device(std::span<T, Extent> values, void* stream = nullptr) {
    return on_device(View<std::remove_const_t<T>>(values), stream);
}
template <class T>
View<std::remove_const_t<T>> on_device(T* data, std::integral auto size, void* stream = nullptr) {
    return on_device(View<std::remove_const_t<T>>(data, Shape(size)[0]), stream);
}

namespace detail {

template <class Values>
AnyView view_of(Values& values) {
    if constexpr (std::derived_from<std::remove_const_t<Values>, AnyView>) {
        return values;
    } else {
        return View<std::ranges::range_value_t<Values>>(values);
    }
}

template <class Values>
struct ValueType {};
template <std::ranges::contiguous_range Values>
struct ValueType<Values> {
    using Type = std::ranges::range_value_t<Values>;
};
template <class T>
struct ValueType<View<T>> {
    using Type = T;
};
/// What a view or a contiguous range holds.
template <class Values>
using ValueOf = typename ValueType<std::remove_cvref_t<Values>>::Type;

/// Whether a view can be written to is known only at run time.
template <class Values>
AnyView writable_view_of(Values& values) {
    static_assert(!std::ranges::range<Values> || std::ranges::output_range<Values, ValueOf<Values>>,
                  "cannot write to const memory");
    return view_of(values);
}

}  // namespace detail
}  // namespace slabio
