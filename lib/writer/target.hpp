#pragma once

#include <cstddef>

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "pieces/piece.hpp"
#include "progress/record.hpp"
#include "schema/conventions.hpp"

namespace slabio::detail {

/// A variable being written, with all that the schema and the settings decide for it.
struct Target : AnyVariable {
    Target(const VariableDefinition& variable, bool is_compressed, ByteSpan own_fill,
           const Settings& file_settings, std::size_t own_cores);

    /// What a piece's record will say: `exact` if it is to be scanned.
    [[nodiscard]] Knowledge knowledge_of(const Piece& piece) const;

    bool has_steps;
    bool compressed;
    bool takes_checksums;
    Triangle triangle;
    Fill fill;  ///< never `automatic`
    AttributeValue fill_value;
    stats::Numbers numbers;
    std::optional<Packing> packing;
    StatsLevel stats_level = StatsLevel::on;
    std::size_t threads = 1;
};

/// Never `automatic`.
Fill fill_mode_of(const VariableDefinition& variable, bool is_compressed, const Settings& settings);

}  // namespace slabio::detail
