#pragma once

#include <optional>

#include <slabio/schema.hpp>
#include <slabio/statistics.hpp>

namespace slabio::detail {

/// A variable of the file as the caller names it: as it is stored, or as its real or complex twin, which has
/// the same bytes and one dimension more or less.
class View {
public:
    /// Throws if the variable cannot be had as `type`.
    View(const VariableDefinition& stored, Type type);

    [[nodiscard]] const VariableDefinition& stored() const { return stored_; }
    [[nodiscard]] const AnyVariable& seen() const { return seen_; }

    /// The stored cells that hold a box of the view.
    [[nodiscard]] Box to_stored(const Box& box) const;
    /// The view's cells that a stored box holds whole, if any.
    [[nodiscard]] std::optional<Box> to_seen(const Box& box) const;
    [[nodiscard]] Shape to_seen(const Shape& chunks) const;
    [[nodiscard]] Statistics to_seen(Statistics stats) const;
    /// Whether `box` takes only the real or only the imaginary parts of stored complex numbers.
    [[nodiscard]] bool splits_cells(const Box& box) const;

private:
    const VariableDefinition& stored_;
    AnyVariable seen_;
};

}  // namespace slabio::detail
