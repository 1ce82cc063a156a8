#pragma once

#include <map>
#include <vector>

#include "writer/data_path.hpp"

namespace slabio::detail {

/// Gives masked variables their fill value wherever nobody has written.
///
/// Once a step is finished, each tile's owner puts the fill value into its holes, as the program might
/// have. So those cells have records and checksums like any others, and no reader need know of masks. Steps
/// that an earlier run left may have been cut short, and are left alone unless this run puts to them.
///
/// All ranks must know the same cells to be written when they call these.
class Masks {
public:
    /// By variable: the boxes that some rank has planned and not yet put. They are work to do, and never
    /// holes.
    using Planned = std::map<std::size_t, CellSet>;

    struct Masked {
        std::size_t variable;
        std::size_t first_open;  ///< the first of this run's steps or rows that is not finished
    };

    Masks(DataPath& path, const VariableTable& variables);

    /// After a variable has become masked. One that `is_new` has no rows of earlier runs.
    void add(std::size_t variable, bool is_new);
    [[nodiscard]] bool empty() const { return masked_.empty(); }
    [[nodiscard]] bool any_has_steps() const { return any_has_steps_; }
    void rewind(std::size_t step);
    /// The puts so far were a killed run's, so they finish none of its steps.
    void forget_puts();
    /// To carry over to another engine.
    [[nodiscard]] std::vector<Masked>& list() { return masked_; }

    /// Finishes the steps so far and, if it `is_the_end`, all else. Does not communicate.
    void put_holes(bool is_the_end, const Planned& planned);

private:
    void put_holes(std::size_t variable, const Box& box, const Planned& planned);
    Region as_one(const Box& frame, const std::vector<Region>& holes);

    DataPath& path_;
    const VariableTable& variables_;
    std::vector<Masked> masked_;
    bool any_has_steps_ = false;
    std::map<std::uint64_t, SharedPattern> patterns_;  ///< by id, since each step has the same land
    Scratch values_;
};

}  // namespace slabio::detail
