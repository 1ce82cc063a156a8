#include "schema/string_rows.hpp"

#include "geometry/boxes.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/notation.hpp"

namespace slabio::detail {

StringRows checked_rows(const StringVariable& variable, std::vector<Dimension> dimensions,
                        std::span<const std::string> values, std::size_t first) {
    StringRows rows{variable, std::move(dimensions), {}, values};
    Shape& shape = rows.variable.shape = {};
    for (const Dimension& dimension : rows.dimensions) {
        if (!can_see(variable.name, dimension.name)) {
            fail(ErrorCode::invalid_argument, "{} is not in its group or above it",
                 dimension_title(dimension.name));
        }
        if (dimension.grows() && !shape.empty()) {
            fail(ErrorCode::invalid_argument, "{} grows, and so must come {}",
                 dimension_title(dimension.name), Speaking::fortran() ? "last" : "first");
        }
        shape.push_back(dimension.length);
    }
    const std::size_t row = without_first(shape).cells();
    const std::size_t count = row > 0 ? values.size() / row : 0;
    const std::size_t length = shape.empty() ? 1 : shape[0];
    if (count * row != values.size() || first > length || count > length - first) {
        fail(ErrorCode::invalid_argument,
             "{} strings from row {} on are not whole rows within its shape, which is {}", values.size(),
             spoken_index(first), to_string(shape));
    }
    rows.box = shape.empty() ? Box() : steps_of(shape, first, count);
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (without_padding(values[i]).size() < values[i].size()) {
            fail(ErrorCode::invalid_argument, "string {} has a zero byte, which would end it",
                 spoken_index(i));
        }
    }
    check_strings_fit(values, variable.fixed_length);
    return rows;
}

void check_strings_fit(std::span<const std::string> strings, std::size_t length) {
    for (std::size_t i = 0; length > 0 && i < strings.size(); ++i) {
        if (strings[i].size() > length) {
            fail(ErrorCode::invalid_argument, "string {} has {} bytes, and there is room for {}",
                 spoken_index(i), strings[i].size(), length);
        }
    }
}

void follow_dimensions(StringVariable& variable, const Schema& schema) {
    for (std::size_t d = 0; d < variable.dimensions.size(); ++d) {
        if (const Dimension* dimension = schema.find_dimension(variable.dimensions[d])) {
            variable.shape[d] = dimension->length;
        }
    }
}

}  // namespace slabio::detail
