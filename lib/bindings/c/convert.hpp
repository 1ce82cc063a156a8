#pragma once

#include "bindings/c/objects.hpp"

namespace slabio::detail {

// Between C's structs and C++'s, in the order that is being spoken. An index or count that is negative to
// Fortran stays so, as a huge one, and is refused by the checks of the call that gets it.

inline std::size_t index_from(std::size_t index) {
    return index - static_cast<std::size_t>(spoken_index(0));
}

inline std::size_t index_for_c(std::size_t index) {
    return static_cast<std::size_t>(spoken_index(index));
}

inline std::optional<std::size_t> step_from(const std::size_t* step) {
    return step != nullptr ? std::optional(index_from(*step)) : std::nullopt;
}

/// Throws if it is negative to Fortran.
std::size_t length_from(std::size_t length, std::string_view name);
Shape shape_from(const slabio_shape& shape, std::string_view name);
slabio_shape shape_for_c(const Shape& shape);

Box box_from(const slabio_box& box);
slabio_box box_for_c(const Box& box);
void give_boxes(slabio_box** list, std::size_t* count, const std::vector<Box>& boxes);

GivenSelection given_selection(const slabio_selection* selection);
Selection selection_from(const GivenSelection& selection);

std::optional<Number> number_from(const slabio_number& number);
slabio_number number_for_c(const std::optional<Number>& number);

inline Builtin builtin_from(int builtin) {
    return enum_from(builtin, Builtin::bit_xor, "built-in operation");
}
/// For a view of `type`. Null is a sum.
AnyOperation operation_from(const slabio_operation* op, Type type);

/// Fortran sees a matrix transposed. It is its own inverse.
Triangle spoken_triangle(Triangle triangle);

AttributeValue numbers_from(slabio_type type, const void* values, std::size_t count);
AttributeValue strings_from(const char* const* strings, std::size_t count);

/// Of a variable, a group or the file. Throws if there is no such owner.
const std::vector<Attribute>& attributes_of(const Schema& schema, const char* owner);
/// One of those. Throws if there is none of that name.
Attribute attribute_in(const Schema& schema, const char* owner, const char* name);

/// The pieces of a batch, which may be null. `find(item)` gives an item's variable.
template <class Find>
Batch batch_from(const slabio_batch* given, Find find) {
    Batch batch;
    if (given != nullptr) {
        for (const auto& item : behind(given).items) {
            batch.add(find(item), selection_from(item.selection), item.view);
        }
    }
    return batch;
}

}  // namespace slabio::detail
