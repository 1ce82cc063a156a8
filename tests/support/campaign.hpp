#pragma once

// A run that uses all the ways in which a file changes, and that can be broken off anywhere and taken up
// again, and the checks of what it leaves.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <slabio/slabio.hpp>

namespace slabio::test {

/// Cells that a finished checkpoint has covered.
struct Promise {
    bool of_field;  ///< or else of the matrix
    Box box;
    bool has_state = false;  ///< too, though that is overwritten again and again
    bool is_shown = false;   ///< to other programs, as after a collective checkpoint
};

struct Campaign {
    static constexpr std::size_t all_steps = 5;

    MPI_Comm comm = MPI_COMM_WORLD;
    std::string path{};
    Settings settings{};
    std::size_t seed = 0;  ///< for the boxes and maps, and who has them
    Mode mode = Mode::resume;
    /// It closes the file after this many. With none, a third of the matrix stays unwritten too.
    std::size_t steps = all_steps;
    std::function<void(const Promise&)> promise = [](const Promise&) {};
};

/// The first error of a run, and the one that `close` gave after it.
struct Ending {
    std::optional<Error> first{};
    std::optional<Error> at_close{};
};

/// Collective. Writes what the file lacks: a matrix in planned boxes, then a field in steps, through maps,
/// and with each step a state that is overwritten.
Ending run(const Campaign& campaign);

// These run on the calling rank alone, and throw what is wrong.

/// The file opens, has all that was promised, and all that it reports as written is right.
void check_survivor(const std::string& path, const std::vector<Promise>& promises);
/// The file stands alone, with the values and statistics of an unbroken run.
void check_finished(const std::string& path);

}  // namespace slabio::test
