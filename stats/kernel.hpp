#pragma once

#include "stats/scan.hpp"

namespace slabio::detail {

/// `scan` with the best instruction set that this processor has.
Ranges scan_on_this_thread(Type type, const std::byte* values, std::size_t count, const std::byte* fill);

}  // namespace slabio::detail
