#pragma once

#include <cstddef>
#include <optional>

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "geometry/cells.hpp"
#include "progress/record.hpp"

namespace slabio::detail {

/// A variable being written, with all that the schema and the settings decide for it.
struct Target : AnyVariable {
    Target(const VariableDefinition& variable, const Settings& file_settings, std::size_t own_cores);

    /// The record of `box`: its statistics and its checksum. `values` are just that box's.
    [[nodiscard]] Record record(std::size_t number, const ConstCells& values) const;

    Triangle triangle;
    Fill fill;  ///< never `automatic`
    AttributeValue fill_value;
    std::optional<AttributeValue> ignored;  ///< by the statistics
    Knowledge knowledge = Knowledge::exact;
    std::size_t threads = 1;
};

/// Throws if the settings ask for something that the writer cannot do, rather than ignore it.
void check_supported(const Settings& settings, const Schema& schema);

}  // namespace slabio::detail
