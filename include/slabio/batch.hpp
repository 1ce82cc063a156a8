#pragma once

#include <concepts>
#include <cstddef>
#include <deque>
#include <ranges>
#include <type_traits>

#include <slabio/mistakes.hpp>
#include <slabio/schema.hpp>
#include <slabio/selection.hpp>
#include <slabio/view.hpp>

namespace slabio {

/// Values that stay where they are after the call: a view, a span, or a range that is no temporary.
template <class Values, class T>
concept LastingValuesOf = ValuesOf<Values, T> && detail::Lasting<Values>;

/// Pieces of any variables, for one `Writer::put_all` or `Reader::get_all` or for many.
/// It refers to the caller's memory and copies no values. The pieces are checked by those calls.
class Batch {
public:
    struct Item {
        AnyVariable variable;
        Selection selection;
        AnyView values;
    };

    template <Element T, LastingValuesOf<T> Values>
    void add(const Variable<T>& variable, const Box& box, Values&& values) {
        add(variable, Selection(box), values);
    }
    template <Element T, LastingValuesOf<T> Values>
    void add(const Variable<T>& variable, const Selection& selection, Values&& values) {
        add(static_cast<const AnyVariable&>(variable), selection, detail::view_of(values));
    }
    /// A scalar, or one step of a variable that has no other dimension.
    template <Element T, class Value>
    requires std::same_as<Value, T&> || std::same_as<Value, const T&>
    void add(const Variable<T>& variable, Value&& value) {
        add(variable, Selection(Box{}), AnyView(type_of<T>, &value, 1, std::same_as<Value, T&>));
    }
    /// Values whose type is known only at run time.
    void add(const AnyVariable& variable, const Selection& selection, const AnyView& values);

    void clear() noexcept;
    [[nodiscard]] bool empty() const noexcept { return items_.empty(); }
    [[nodiscard]] std::size_t size() const noexcept { return items_.size(); }
    [[nodiscard]] const std::deque<Item>& items() const noexcept { return items_; }

    // These only shorten the compiler's message: see mistakes.hpp.
    template <Element T>
    void add(const Variable<T>&, const Box&, detail::WrongValuesFor<T>);
    template <Element T>
    void add(const Variable<T>&, const Selection&, detail::WrongValuesFor<T>);

private:
    std::deque<Item> items_;
};

}  // namespace slabio
