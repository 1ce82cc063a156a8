#include "bindings/c/convert.hpp"

#include <limits>

namespace slabio::detail {
namespace {

Shape lengths_from(int dimensions, const std::size_t* lengths, std::string_view name) {
    if (dimensions < 0 && Speaking::fortran()) {
        fail(ErrorCode::invalid_argument, "{} has no start and count, or they differ in size", name);
    }
    if (dimensions < 0 || dimensions > SLABIO_MAX_DIMENSIONS) {
        fail(ErrorCode::invalid_argument, "{} has {} dimensions, but can have 0 to 8", name, dimensions);
    }
    Shape shape;
    for (const std::size_t length : std::span(lengths, static_cast<std::size_t>(dimensions))) {
        shape.push_back(length);
    }
    return spoken_shape(shape);
}

}  // namespace

std::size_t length_from(std::size_t length, std::string_view name) {
    if (length > INT64_MAX) {
        fail(ErrorCode::invalid_argument, "{} cannot be negative, but has {}", name,
             static_cast<std::int64_t>(length));
    }
    return length;
}

Shape shape_from(const slabio_shape& shape, std::string_view name) {
    const Shape lengths = lengths_from(shape.dimensions, shape.length, name);
    for (const std::size_t length : lengths) {
        length_from(length, name);
    }
    return lengths;
}

slabio_shape shape_for_c(const Shape& shape) {
    slabio_shape result{static_cast<int>(shape.size()), {}};
    std::ranges::copy(spoken_shape(shape), result.length);
    return result;
}

Box box_from(const slabio_box& box) {
    Box result{{}, lengths_from(box.dimensions, box.count, "a box")};
    for (const std::size_t start : lengths_from(box.dimensions, box.start, "a box")) {
        result.start.push_back(index_from(start));
    }
    return result;
}

slabio_box box_for_c(const Box& box) {
    slabio_box result{static_cast<int>(box.start.size()), {}, {}};
    // The dimensions that it lacks are as if they had one cell.
    std::ranges::fill(result.start, index_for_c(0));
    std::ranges::fill(result.count, 1);
    std::ranges::transform(spoken_shape(box.start), result.start, index_for_c);
    std::ranges::copy(spoken_shape(box.count), result.count);
    return result;
}

void give_boxes(slabio_box** list, std::size_t* count, const std::vector<Box>& boxes) {
    give_list(list, count, boxes, [](const Box& box, ListStore&) { return box_for_c(box); });
}

GivenSelection given_selection(const slabio_selection* selection) {
    const slabio_selection& given = required(selection, "selection");
    if (given.map == nullptr) {
        return {given, std::nullopt};
    }
    if (given.box.dimensions != 0 || given.stride.dimensions != 0) {
        fail(ErrorCode::invalid_argument, "a selection has both a map and a box or strides");
    }
    return {given, behind(given.map).map};
}

Selection selection_from(const GivenSelection& selection) {
    const auto& [given, map] = selection;
    Selection result = map ? Selection(*map) : Selection(box_from(given.box));
    if (given.stride.dimensions != 0) {
        result.stride = shape_from(given.stride, "the stride");
    }
    result.step = step_from(given.has_step ? &given.step : nullptr);
    result.missing = given.fill_missing ? Missing::fill : Missing::error;
    return result;
}

std::optional<Number> number_from(const slabio_number& number) {
    switch (enum_from(number.kind, SLABIO_UNSIGNED, "kind of number")) {
        case SLABIO_REAL:
            return number.real;
        case SLABIO_SIGNED:
            return number.integer;
        case SLABIO_UNSIGNED:
            return static_cast<std::uint64_t>(number.integer);
        default:
            return std::nullopt;
    }
}

slabio_number number_for_c(const std::optional<Number>& number) {
    if (!number) {
        return {SLABIO_NO_NUMBER, std::numeric_limits<double>::quiet_NaN(), 0};
    }
    if (const auto* integer = std::get_if<std::int64_t>(&*number)) {
        return {SLABIO_SIGNED, to_double(*number), *integer};
    }
    if (const auto* integer = std::get_if<std::uint64_t>(&*number)) {
        return {SLABIO_UNSIGNED, to_double(*number), static_cast<std::int64_t>(*integer)};
    }
    return {SLABIO_REAL, to_double(*number), 0};
}

AnyOperation operation_from(const slabio_operation* op, Type type) {
    const slabio_operation given = op != nullptr ? *op : slabio_operation{};
    const std::size_t bytes = given.element_bytes > 0 ? given.element_bytes : size_of(type);
    if (given.function != nullptr) {
        const auto function = [given](auto... arguments) { given.function(arguments..., given.context); };
        return {function, bytes, size_of(part_type(type))};
    }
    if (bytes != size_of(type)) {
        fail(ErrorCode::invalid_argument,
             "elements of {} bytes are no numbers that a built-in operation can take", bytes);
    }
    return builtin_from(given.builtin);
}

AttributeValue numbers_from(slabio_type type, const void* values, std::size_t count) {
    const std::size_t bytes = Shape(count, size_of(type_from(type))).cells();
    return {type_from(type), required_array(static_cast<const std::byte*>(values), bytes, "values")};
}

AttributeValue strings_from(const char* const* strings, std::size_t count) {
    std::vector<std::string> all;
    for (const char* each : required_array(strings, count, "strings")) {
        all.push_back(required_text(each, "strings"));
    }
    return all;
}

Triangle spoken_triangle(Triangle triangle) {
    if (!Speaking::fortran() || triangle == Triangle::none) {
        return triangle;
    }
    return triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
}

}  // namespace slabio::detail
