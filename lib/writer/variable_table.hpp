#pragma once

#include <cstddef>
#include <vector>

#include <slabio/schema.hpp>
#include <slabio/settings.hpp>

#include "journal/record.hpp"
#include "pieces/piece.hpp"
#include "pieces/rounding.hpp"
#include "schema/conventions.hpp"
#include "schema/tracker.hpp"

namespace slabio::detail {

struct Opening;

/// A variable being written, with all that the schema, the file and the settings decide for it. Its shape has
/// the steps or rows that count.
struct OpenVariable : AnyVariable {
    /// What a piece's record will say: `exact` if it is to be scanned.
    [[nodiscard]] RecordKind record_kind_of(const Piece& piece) const;

    bool has_steps;
    std::optional<std::size_t> axis;  ///< if it grows
    bool masked;
    Shape chunks;  ///< empty: contiguous
    bool compressed;
    Triangle triangle;
    Fill fill;  ///< never `automatic`
    AttributeValue fill_value;
    bool has_fill_attribute;  ///< or is masked, and so has one in effect
    stats::Numbers numbers;
    std::optional<Packing> packing;
    bool takes_checksums;
    StatsLevel stats_level;
    std::size_t threads;
    bool wants_range;                          ///< as the attribute `actual_range`
    std::shared_ptr<const Rounding> rounding;  ///< null if its values keep all their bits
};

/// Never `automatic`.
Fill fill_mode_of(const VariableDefinition& variable, bool is_compressed, const Settings& settings);

/// A writer's variables, by the numbers that the file's records give them. A resuming program's schema may
/// have them in another order.
class VariableTable {
public:
    /// A dimension that grows.
    struct Axis {
        std::string name;
        bool counts_steps;
        std::size_t length;
        std::size_t inherited;  ///< the part of that which earlier runs added
        std::vector<std::size_t> variables{};
    };

    /// Throws unless this rank has their filters. `opening` and `settings` outlive it.
    VariableTable(const Schema& schema, const Opening& opening, const Settings& settings,
                  std::size_t own_cores);
    /// The opening has the new variables by now.
    void define(const SchemaTracker::Proposal& proposal, const Schema* given);

    [[nodiscard]] const SchemaTracker& tracker() const { return tracker_; }
    /// With the present lengths.
    [[nodiscard]] Schema schema() const;
    [[nodiscard]] std::size_t size() const { return variables_.size(); }
    const OpenVariable& operator[](std::size_t number) const { return variables_[number]; }
    [[nodiscard]] auto begin() const { return variables_.begin(); }
    [[nodiscard]] auto end() const { return variables_.end(); }
    /// These two throw unless the file has it.
    [[nodiscard]] std::size_t number_of(const std::string& name) const;
    [[nodiscard]] std::size_t number_of(const AnyVariable& variable) const;

    [[nodiscard]] const std::vector<Axis>& axes() const { return axes_; }
    [[nodiscard]] const std::optional<std::size_t>& steps_axis() const { return steps_axis_; }
    /// Nothing if the dimension does not grow. Throws if there is none of that name.
    [[nodiscard]] std::optional<std::size_t> axis_of(const std::string& dimension) const;
    [[nodiscard]] std::size_t steps() const { return steps_axis_ ? axes_[*steps_axis_].length : 0; }
    void set_length(std::size_t axis, std::size_t length);

    [[nodiscard]] Extent extent_of(std::size_t number) const;
    /// Throws unless the arguments fit. Nothing if they select no cell. It has the type of the `values`.
    [[nodiscard]] std::optional<Piece> unconverted_piece_of(const AnyVariable& variable,
                                                            const Selection& selection, const AnyView& values,
                                                            Direction direction = Direction::write) const;
    /// Gives a piece its variable's type, and rounds it. Throws if a value that is to be written is out of
    /// range.
    void convert(Piece& piece, Gpus& gpus, Direction direction = Direction::write) const;
    /// Both.
    [[nodiscard]] std::optional<Piece> piece_of(const AnyVariable& variable, const Selection& selection,
                                                const AnyView& values, Gpus& gpus,
                                                Direction direction = Direction::write) const;

private:
    void take_in_new_parts();
    [[nodiscard]] OpenVariable opened(std::size_t number) const;

    const Opening& opening_;
    const Settings& settings_;
    std::size_t own_cores_;
    SchemaTracker tracker_;
    std::vector<std::size_t> numbers_;  ///< for each variable of the schema
    std::vector<OpenVariable> variables_;
    std::size_t dimensions_seen_ = 0;
    std::vector<Axis> axes_;
    std::map<std::string, std::size_t> axis_numbers_;
    std::optional<std::size_t> steps_axis_;
};

}  // namespace slabio::detail
