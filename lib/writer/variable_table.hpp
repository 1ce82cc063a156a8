#pragma once

#include <cstddef>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "pieces/piece.hpp"
#include "progress/record.hpp"
#include "schema/conventions.hpp"

namespace slabio::detail {

struct Opening;

/// A variable being written, with all that the schema, the file and the settings decide for it. Its shape has
/// the steps that count.
struct OpenVariable : AnyVariable {
    /// What a piece's record will say: `exact` if it is to be scanned.
    [[nodiscard]] Knowledge knowledge_of(const Piece& piece) const;
    [[nodiscard]] Shape shape_with(std::size_t steps) const {
        return has_steps ? steps_of(shape, 0, steps).count : shape;
    }

    bool has_steps;
    Shape chunks;  ///< empty: contiguous
    bool compressed;
    Triangle triangle;
    Fill fill;  ///< never `automatic`
    AttributeValue fill_value;
    stats::Numbers numbers;
    std::optional<Packing> packing;
    bool takes_checksums;
    StatsLevel stats_level;
    std::size_t threads;
};

/// Never `automatic`.
Fill fill_mode_of(const VariableDefinition& variable, bool is_compressed, const Settings& settings);

/// A writer's variables, by the numbers that the file's records give them. A resuming program's schema may
/// have them in another order.
class VariableTable {
public:
    /// Throws unless this rank has their filters.
    VariableTable(Schema schema, const Opening& opening, const Settings& settings, std::size_t own_cores);

    [[nodiscard]] std::size_t size() const { return variables_.size(); }
    const OpenVariable& operator[](std::size_t number) const { return variables_[number]; }
    [[nodiscard]] auto begin() const { return variables_.begin(); }
    [[nodiscard]] auto end() const { return variables_.end(); }
    /// Throws unless the schema has it.
    [[nodiscard]] std::size_t number_of(const AnyVariable& variable) const {
        return numbers_[schema_.index_of(variable)];
    }

    /// Null if there is none.
    [[nodiscard]] const Dimension* unlimited() const { return schema_.find_unlimited(); }
    [[nodiscard]] std::size_t steps() const { return steps_; }
    void set_steps(std::size_t steps);

    [[nodiscard]] Extent extent_of(std::size_t number) const;
    /// Throws unless the arguments fit. Nothing if they select no cell.
    [[nodiscard]] std::optional<Piece> piece_of(const AnyVariable& variable, const Selection& selection,
                                                const AnyView& values,
                                                Direction direction = Direction::write) const;

private:
    Schema schema_;
    std::vector<std::size_t> numbers_;  ///< for each variable of the schema
    std::vector<OpenVariable> variables_;
    std::size_t steps_ = 0;
};

}  // namespace slabio::detail
