#pragma once

#include <cstddef>

#include <slabio/types.hpp>

#include "pieces/memory.hpp"

namespace slabio::detail {

/// Whether every value of `from` is one of `to`. Text stays text, and real numbers real.
bool holds_all_of(Type to, Type from);

/// Fills `memory`, whose elements are of `to`, from values of `from`, which `to` holds all of.
void scatter_widened(const std::byte* values, Type from, const Memory& memory, Type to);

}  // namespace slabio::detail
