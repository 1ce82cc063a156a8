#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include <slabio/reader.hpp>

namespace slabio::cli {

/// What to draw of a variable.
struct Framing {
    Box box;
    /// The dimensions that run down and across. The others lie behind one another.
    std::array<std::optional<std::size_t>, 2> axes;
};

/// `axes` are two dimensions by name or number, or one, or none for the last two. Throws unless they and the
/// step exist.
Framing framing_of(const Reader& reader, const VariableDefinition& variable, std::optional<std::size_t> step,
                   const std::vector<std::string>& axes);

/// What the records say of the cells behind one rectangle of a picture.
struct Patch {
    std::optional<double> magnitude{};  ///< the greatest of its blocks
    bool has_nan = false;
    bool is_unscanned = false;  ///< a block has no statistics
    std::size_t cells = 0;      ///< not outside the triangle
    std::size_t missing = 0;

    [[nodiscard]] bool is_written() const { return missing < cells; }
};

/// A variable as a grid of patches.
/// Its texts have no control characters, and are UTF-8.
struct Picture {
    std::string title;
    std::vector<std::string> notes{};
    std::array<std::string, 2> axis_names{};
    std::array<std::vector<std::size_t>, 2> edges{};  ///< of the rows and of the columns, as indices
    Triangle triangle = Triangle::none;               ///< of the picture as it lies
    std::vector<Patch> patches{};                     ///< row by row

    [[nodiscard]] std::size_t rows() const { return edges[0].size() - 1; }
    [[nodiscard]] std::size_t columns() const { return edges[1].size() - 1; }
    [[nodiscard]] const Patch& at(std::size_t row, std::size_t column) const {
        return patches[row * columns() + column];
    }
};

/// How finely a picture is cut.
struct Grid {
    std::array<std::size_t, 2> most;  ///< rows and columns
    bool follows_blocks;              ///< where that takes no more; otherwise they are even
};

/// Reads no data.
Picture picture_of(const Reader& reader, const VariableDefinition& variable, const Framing& framing,
                   const Grid& grid);

}  // namespace slabio::cli
