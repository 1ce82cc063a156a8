#pragma once

#include <cstddef>
#include <memory>
#include <utility>

#include <slabio/schema.hpp>
#include <slabio/selection.hpp>

namespace slabio {

class AnySpan;

namespace detail {

struct Loan {
    AnyVariable variable;
    Selection selection;
    std::size_t size = 0;
    std::shared_ptr<std::byte> memory{};

    static std::unique_ptr<Loan>& in(AnySpan& span);
};

}  // namespace detail

/// Room in a writer's buffer for the values of some cells, of a type known only at run time. It starts with
/// leftovers, so set every element. Nothing is stored unless it goes back through `Writer::put`, which leaves
/// it empty. Until then it stays valid, whatever the writer does, and beyond the writer's end.
class AnySpan {
public:
    /// An empty one.
    AnySpan() = default;

    /// Aligned to 64 bytes.
    [[nodiscard]] void* data() const noexcept { return loan_ ? loan_->memory.get() : nullptr; }
    /// The number of elements.
    [[nodiscard]] std::size_t size() const noexcept { return loan_ ? loan_->size : 0; }

private:
    friend struct detail::Loan;

    std::unique_ptr<detail::Loan> loan_;
};

/// The same, as a contiguous range of `T`.
template <Element T>
class Span : public AnySpan {
public:
    Span() = default;

    [[nodiscard]] T* data() const noexcept { return static_cast<T*>(AnySpan::data()); }
    [[nodiscard]] T* begin() const noexcept { return data(); }
    [[nodiscard]] T* end() const noexcept { return data() + size(); }
    T& operator[](std::size_t i) const noexcept { return data()[i]; }

private:
    friend class Writer;

    explicit Span(AnySpan span) : AnySpan(std::move(span)) {}
};

}  // namespace slabio
