#pragma once

// The manual's rules, carried out on plain arrays.

#include <filesystem>
#include <functional>
#include <map>

#include "random/program.hpp"

namespace slabio::test {

/// What a file holds.
struct Contents {
    struct Array {
        std::vector<Code> cells{};
        /// Whether a cell may ever have been replaced or revoked. If not, statistics are exact, and all
        /// cells have checksums.
        bool is_overwritten = false;
    };

    Growth growth{};
    std::vector<Array> arrays{};

    [[nodiscard]] bool lacks_cells() const;

    void save(const std::filesystem::path& path) const;
    /// Empty ones if nothing was saved.
    static Contents load(const std::filesystem::path& path);
};

/// Follows the calls of one run.
class Model {
public:
    Model(const Design& design, Contents start);

    void apply(const Call& call);
    /// The program has begun again the steps from `first` on, which kept their cells.
    void take_up_steps(std::size_t first);

    [[nodiscard]] const Contents& contents() const { return contents_; }
    [[nodiscard]] bool lacks_cells_of(const Piece& piece) const;
    /// False for a piece that `plan` did not give back, and which the program therefore skips.
    [[nodiscard]] bool is_due(const Piece& piece) const {
        return !piece.is_planned || planned_.contains(piece.id);
    }

    /// If set, it is told of each change before that is made.
    std::function<void(std::size_t field, std::size_t cell, Code code)> on_change;

private:
    void set(std::size_t field, std::size_t cell, Code code);
    void store(const Piece& piece);
    void add_fields(std::size_t fields);
    void grow(Axis axis, std::size_t added);
    void rewind(std::size_t step);
    void fill_holes(std::size_t number);

    const Design& design_;
    Contents contents_;
    std::map<std::size_t, Piece> planned_;
    /// By field: which steps or rows this run has added or put to. It leaves the holes of the others alone,
    /// since those may be an earlier run's undone work.
    std::map<std::size_t, std::vector<bool>> own_rows_;
};

}  // namespace slabio::test
