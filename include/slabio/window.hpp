#pragma once

#include <concepts>
#include <cstddef>
#include <memory>
#include <optional>
#include <ranges>
#include <span>

#include <slabio/neighbourhood.hpp>
#include <slabio/operation.hpp>
#include <slabio/shape.hpp>
#include <slabio/view.hpp>

namespace slabio {

namespace detail {
class WindowState;

template <class Values, class T>
concept LastingSequenceOf = SequenceOf<Values, T> && Lasting<Values>;
}  // namespace detail

/// Where in a neighbour's window: a box of its shape or, from an offset on, as many cells as there are
/// values.
struct Place {
    Place(const Box& cells) : box(cells) {}
    Place(const Shape& start, const Shape& count) : box(Box{start, count}) {}
    template <std::integral Integer>
    Place(Integer first) : offset(Shape(first)[0]) {}

    std::optional<Box> box = std::nullopt;
    std::size_t offset = 0;  ///< in C order
};

/// A `Window` whose type is known only at run time. Each of its cells is `cell_size` elements of `type`.
class AnyWindow {
public:
    /// Collective. With no `memory` it has its own.
    AnyWindow(const Neighbourhood& neighbourhood, Type type, const Shape& shape,
              const std::optional<AnyView>& memory = {}, std::size_t cell_size = 1);
    /// Closes it, and prints errors rather than throwing them.
    ~AnyWindow();
    AnyWindow(AnyWindow&& other) noexcept;
    AnyWindow& operator=(AnyWindow&& other) noexcept;
    AnyWindow(const AnyWindow&) = delete;
    AnyWindow& operator=(const AnyWindow&) = delete;

    [[nodiscard]] void* data() const;
    [[nodiscard]] const Shape& shape() const;
    [[nodiscard]] const Shape& shape(const Neighbour& neighbour) const;

    void put(const Neighbour& neighbour, const Place& place, const AnyView& values);
    void accumulate(const Neighbour& neighbour, const Place& place, const AnyView& values, Builtin op);
    void put_deferred(const Neighbour& neighbour, const Place& place, const AnyView& values);
    void accumulate_deferred(const Neighbour& neighbour, const Place& place, const AnyView& values,
                             Builtin op);
    void get(const Neighbour& neighbour, const Place& place, const AnyView& values);

    /// With the neighbours, each of which calls it equally often; it waits for no other rank. Carries out all
    /// that this rank has asked of them since the last fence, and all that they have asked of it.
    void fence();

    /// Collective. Throws if that drops a put, get or accumulate that had no fence after it. A second call
    /// does nothing.
    void close();

private:
    friend struct detail::Refusal;

    /// With a `fault`, it joins the other ranks only to make all of them throw it.
    AnyWindow(const Neighbourhood& neighbourhood, Type type, const Shape& shape,
              const std::optional<AnyView>& memory, std::size_t cell_size, const Error* fault);
    [[nodiscard]] detail::WindowState& state() const;

    std::unique_ptr<detail::WindowState> state_;
};

/// An array on each rank of a neighbourhood, which its neighbours can put to, get from and accumulate to.
///
/// Those calls never communicate, and take effect in the next `fence`. Outside its own fences, nobody
/// else touches a rank's cells. Within one fence, a cell takes one put, or any gets, or any accumulates with
/// one operation; after any other mix its value, and what was got of it, is unspecified.
template <Plain T>
class Window : private AnyWindow {
public:
    /// Collective. In memory of its own, which starts as zeros, and which MPI may reach faster than the
    /// caller's. Ranks may have different shapes.
    Window(const Neighbourhood& neighbourhood, const Shape& shape)
        : AnyWindow(neighbourhood, detail::carrier_type<T>, shape, {}, detail::carrier_size<T>) {
        static_assert(alignof(T) <= 64);
    }
    /// Collective. In the caller's memory, which outlives it. All ranks make the same choice between the two.
    Window(const Neighbourhood& neighbourhood, std::span<T> memory, const Shape& shape)
        : AnyWindow(neighbourhood, detail::carrier_type<T>, shape, View<T>(memory), detail::carrier_size<T>) {
    }
    template <detail::RangeOf<T> Range>
    requires std::ranges::borrowed_range<Range> Window(const Neighbourhood& neighbourhood, Range&& memory)
        : Window(neighbourhood, std::span<T>(memory), std::ranges::size(memory)) {}

    using AnyWindow::close;
    using AnyWindow::fence;
    using AnyWindow::shape;

    /// This rank's cells, in C order, until the window is closed.
    [[nodiscard]] T* data() const { return static_cast<T*>(AnyWindow::data()); }
    [[nodiscard]] std::span<T> cells() const { return {data(), shape().cells()}; }

    /// The values are copied, so they are free again on return. They may be this window's own cells.
    template <SequenceOf<T> Values>
    void put(const Neighbour& neighbour, const Place& place, const Values& values) {
        AnyWindow::put(neighbour, place, detail::view_of(values));
    }

    /// The same, but combines them with what is there. MPI has no windows for other operations than its own.
    template <SequenceOf<T> Values, BuiltinOn<T> Op = std::plus<>>
    void accumulate(const Neighbour& neighbour, const Place& place, const Values& values, Op op = {}) {
        AnyWindow::accumulate(neighbour, place, detail::view_of(values),
                              *detail::operation_on<T>(op).builtin);
    }

    /// Like those two, but may save the copy: the values stay as they are until the next fence has ended.
    template <detail::LastingSequenceOf<T> Values>
    void put_deferred(const Neighbour& neighbour, const Place& place, Values&& values) {
        AnyWindow::put_deferred(neighbour, place, detail::view_of(values));
    }
    template <detail::LastingSequenceOf<T> Values, BuiltinOn<T> Op = std::plus<>>
    void accumulate_deferred(const Neighbour& neighbour, const Place& place, Values&& values, Op op = {}) {
        AnyWindow::accumulate_deferred(neighbour, place, detail::view_of(values),
                                       *detail::operation_on<T>(op).builtin);
    }

    /// The values arrive in the next fence. Their memory lasts until then, and no other transfer has it.
    template <detail::LastingSequenceOf<T> Values>
    void get(const Neighbour& neighbour, const Place& place, Values&& values) {
        AnyWindow::get(neighbour, place, detail::writable_view_of(values));
    }
};

}  // namespace slabio
