#pragma once

#include "formats/backend.hpp"

namespace slabio::detail {

/// Throws, naming all that the format is known to refuse, so that the user hears of it at once.
void check_format_holds(Format format, const Blueprint& blueprint);

/// A variable's shape, with one step if it has none yet.
Shape with_a_step(const VariableDefinition& variable);

}  // namespace slabio::detail
