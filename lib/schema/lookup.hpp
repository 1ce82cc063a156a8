#pragma once

#include <cstddef>
#include <string_view>

#include <slabio/schema.hpp>

namespace slabio::detail {

// The checks that every put and get starts with.

/// The variable's place in the schema. Throws if there is none, with the nearest name.
std::size_t index_by_name(const Schema& schema, std::string_view name);

/// Throws unless `named` has the type and shape of `actual`. If that `grows`, its first length may differ.
void check_same(const AnyVariable& actual, const AnyVariable& named, bool grows);

/// The length of the unlimited dimension; 0 if there is none.
inline std::size_t steps_in(const Schema& schema) {
    const Dimension* unlimited = schema.find_unlimited();
    return unlimited != nullptr ? unlimited->length : 0;
}

}  // namespace slabio::detail
