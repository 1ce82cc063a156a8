#pragma once

#include <cstddef>
#include <optional>

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "pieces/piece.hpp"
#include "progress/record.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// A variable being written, with all that the schema and the settings decide for it.
struct Target : AnyVariable {
    Target(const VariableDefinition& variable, bool is_compressed, const Settings& file_settings,
           std::size_t own_cores);

    /// The record of a piece: its statistics and its checksum.
    [[nodiscard]] Record record(const Piece& piece, Scratch& scratch) const;

    bool has_steps;
    bool compressed;
    bool takes_checksums;
    Triangle triangle;
    Fill fill;  ///< never `automatic`
    AttributeValue fill_value;
    std::optional<AttributeValue> ignored;  ///< by the statistics
    Knowledge knowledge = Knowledge::exact;
    std::size_t threads = 1;
};

/// Throws if the settings ask for something that the writer cannot do, rather than ignore it.
void check_supported(const Settings& settings);

}  // namespace slabio::detail
