#pragma once

#include <optional>

#include <slabio/schema.hpp>
#include <slabio/statistics.hpp>

#include "pieces/conversion.hpp"

namespace slabio::detail {

/// The type of a variable's twin, or its own if it has none.
Type twin_type(const VariableDefinition& stored);

/// A variable of the file as the caller names it: as it is stored, or as its real or complex twin, which has
/// the same bytes and one dimension more or less; and either of them with another type, or unpacked.
class TypedView {
public:
    /// Throws if the variable cannot be had as `type`.
    TypedView(const VariableDefinition& stored, Type type, bool may_widen = false);

    [[nodiscard]] const VariableDefinition& stored() const { return stored_; }
    [[nodiscard]] const AnyVariable& seen() const { return seen_; }

    /// The type that is seen, before any conversion.
    [[nodiscard]] Type narrow_type() const { return narrow_type_; }
    [[nodiscard]] bool is_twin() const { return narrow_type_ != stored_.type; }
    /// From that to the type that is seen, where they differ. `own_fill` is as for `masking_of`.
    [[nodiscard]] Conversion conversion(ByteSpan own_fill) const;

    /// The stored cells that hold a box that is seen.
    [[nodiscard]] Box to_stored(const Box& box) const;
    /// The cells seen that a stored box holds whole, if any.
    [[nodiscard]] std::optional<Box> to_seen(const Box& box) const;
    /// The cells seen of which a stored box holds any part.
    [[nodiscard]] Box seen_around(const Box& box) const;
    [[nodiscard]] Shape to_seen(const Shape& chunks) const;
    [[nodiscard]] Statistics to_seen(Statistics stats) const;
    [[nodiscard]] Number to_seen(const Number& number) const;
    /// Whether `box` takes only the real or only the imaginary parts of stored complex numbers.
    [[nodiscard]] bool splits_cells(const Box& box) const;

private:
    const VariableDefinition& stored_;
    AnyVariable seen_;
    Type narrow_type_;
};

}  // namespace slabio::detail
