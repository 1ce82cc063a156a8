#pragma once

#include <slabio/schema.hpp>

namespace slabio::detail {

/// Whose values a variable holds already.
enum class Held {
    nothing,
    of_this_run,
    of_a_resumed_run,
    before_appending,  ///< perhaps another program's
};

/// Throws, naming both values, if setting an attribute would make the numbers that a variable holds stand for
/// something else: other quantities, other dates, or data in place of missing values.
///
/// A run may describe its own numbers after it has put them. It may not change how they are packed, since its
/// puts have gone by that.
void check_keeps_meaning(const VariableDefinition& variable, const Attribute& attribute, Held held);

}  // namespace slabio::detail
