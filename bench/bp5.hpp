#pragma once

// Only in builds that found ADIOS2.

#include <adios2.h>

#include <functional>
#include <string>

#include "bench/harness.hpp"

namespace slabio::bench {

using Bp5Work = std::function<void(adios2::IO&, adios2::Engine&)>;

/// Has `write` fill a BP5 file, with statistics as slabio keeps them, and makes it durable. `check` reads it.
Contender bp5_contender(const std::string& name, Tuning tuning, const Bp5Work& write, const Bp5Work& check,
                        const adios2::Params& more = {});

inline adios2::Dims dims_of(const Shape& shape) {
    return {shape.begin(), shape.end()};
}

}  // namespace slabio::bench
