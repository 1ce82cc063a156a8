#pragma once

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "formats/backend.hpp"

namespace slabio::detail {

/// What chunks depend on beside the variable and the settings.
struct Writers {
    bool are_coherent = true;
    std::size_t ranks = 1;
};

/// Chooses each variable's chunks and compression for a new file. Throws if they cannot be had.
Blueprint blueprint_of(const Schema& schema, Format format, const Settings& settings,
                       const Original* original = nullptr, Writers writers = {});

/// The same for some parts of a schema, which are added to a file.
Blueprint blueprint_of(const Schema& schema, const SchemaParts& parts, Format format,
                       const Settings& settings, const Original* original, Writers writers);

/// Throws unless this rank has the filters for a variable.
void check_has_filters(const AnyVariable& variable, const Filters& filters);

/// Throws unless chunks that pass through `filters` can be written, and within the bound on memory for a
/// buffer of this size. There is no such bound for the chunks that a file has already.
void check_can_compress(const AnyVariable& variable, const Shape& chunks, const Filters& filters,
                        std::optional<std::size_t> buffer_bytes);

}  // namespace slabio::detail
