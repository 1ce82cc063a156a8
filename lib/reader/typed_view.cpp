#include "reader/typed_view.hpp"

#include <utility>

#include "journal/ranges.hpp"
#include "pieces/conversion.hpp"
#include "schema/conventions.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "support/notation.hpp"
#include "support/visit_type.hpp"

namespace slabio::detail {
namespace {

/// Adds or drops the dimension of the two parts.
Box with_dimensions(Box box, std::size_t dimensions) {
    if (box.start.size() < dimensions) {
        box.start.push_back(0);
        box.count.push_back(2);
    } else if (box.start.size() > dimensions) {
        box.start.pop_back();
        box.count.pop_back();
    }
    return box;
}

}  // namespace

Type twin_type(const VariableDefinition& stored) {
    if (is_complex(stored.type)) {
        return stored.shape.size() < max_dimensions ? part_type(stored.type) : stored.type;
    }
    return spells_out_complex(stored) ? complex_of(stored.type) : stored.type;
}

TypedView::TypedView(const VariableDefinition& stored, Type type, bool may_widen)
    : stored_(stored),
      seen_{stored.name, type, stored.shape, may_widen},
      narrow_type_(is_complex(type) == is_complex(stored.type) ? stored.type : twin_type(stored)) {
    const bool holds = is_convertible(type, narrow_type_);
    if (may_widen && !holds) {
        fail(ErrorCode::invalid_argument, "variable \"{}\" has the type {}, which cannot be converted to {}",
             stored.name, to_string(stored.type), to_string(type));
    }
    if (!may_widen && type != narrow_type_) {
        fail(ErrorCode::invalid_argument, "variable \"{}\" has the type {}, not {}{}", stored.name,
             to_string(stored.type), to_string(type),
             holds ? spoken_words("; variable_as converts it", "; a selection's `convert` converts it", "")
                   : "");
    }
    if (is_twin() && is_complex(stored.type)) {
        seen_.shape.push_back(2);
    } else if (is_twin()) {
        seen_.shape.pop_back();
    }
}

Conversion TypedView::conversion(ByteSpan own_fill) const {
    const Conversion full = conversion_for(seen_.type, stored_, own_fill);
    return packing_of(stored_) ? full : Conversion{full.from, full.to};  // Masked values stay as they are.
}

Box TypedView::to_stored(const Box& box) const {
    return with_dimensions(box, stored_.shape.size());
}

std::optional<Box> TypedView::to_seen(const Box& box) const {
    const std::size_t dimensions = seen_.shape.size();
    if (box.count.size() > dimensions && box.count[dimensions] != 2) {
        return std::nullopt;
    }
    return seen_around(box);
}

Box TypedView::seen_around(const Box& box) const {
    return with_dimensions(box, seen_.shape.size());
}

Shape TypedView::to_seen(const Shape& chunks) const {
    return with_dimensions(whole(chunks), seen_.shape.size()).count;
}

Statistics TypedView::to_seen(Statistics stats) const {
    if (is_complex(stored_.type) && !is_complex(seen_.type)) {
        merge(stats.real, std::exchange(stats.imag, {}));
    } else if (is_complex(seen_.type) && !is_complex(stored_.type)) {
        return {StatsQuality::absent, "written as real numbers, so its two parts were not told apart"};
    }
    if (stats.real.count > 0 && seen_.type != narrow_type_) {
        stats.real.min = to_seen(stats.real.min);
        stats.real.max = to_seen(stats.real.max);
    }
    return stats;
}

Number TypedView::to_seen(const Number& number) const {
    if (is_declared_unsigned(stored_) || packing_of(stored_) || !holds_all_of(seen_.type, narrow_type_)) {
        return number;
    }
    return visit_part(seen_.type, [&]<class T>(T) {
        return std::visit([](auto value) { return Number(static_cast<Wide<T>>(value)); }, number);
    });
}

bool TypedView::splits_cells(const Box& box) const {
    const std::size_t dimensions = stored_.shape.size();
    return box.count.size() > dimensions && box.count[dimensions] == 1;
}

}  // namespace slabio::detail
