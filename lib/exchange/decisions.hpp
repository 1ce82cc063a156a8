#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <slabio/settings.hpp>

#include "comm/nodes.hpp"
#include "exchange/fragment.hpp"
#include "storage/run_files.hpp"
#include "storage/tile_writer.hpp"
#include "support/arithmetic.hpp"

namespace slabio::detail {

/// A batch is read in loads of about this many fragments, which bounds their lists.
inline constexpr std::size_t load_fragments = 32768;

/// How a variable is stored.
struct Storage {
    Shape chunks{};  ///< empty: contiguous, or so in each step
    bool has_steps = false;
    bool compressed = false;
    std::size_t stripe_bytes = 0;  ///< the file system's; 0 if unknown
    bool is_growing = false;
};

/// A variable's tiles. A contiguous one's follow the stripes, if their size is known.
Layout layout_of(const Shape& shape, Type type, const Storage& storage);

/// The same for writing: its tiles are those of any number of steps or rows, and small ones go to their
/// aggregators in runs that make one write.
Layout writing_layout_of(Shape shape, Type type, const Storage& storage, std::size_t ranks);

/// Has small variables that follow one another share an aggregator, so that together they make one write.
void join_small_variables(std::span<Layout> layouts, std::size_t first_turn = 0);

/// The largest chunk that can be compressed within the memory that `write.buffer` allows.
std::size_t compressed_chunk_limit(std::size_t buffer_bytes);

/// Whether a rank reads a fragment by itself, and not through its tile's aggregator.
bool is_read_alone(const Layout& layout, const Box& tile, const Region& fragment);
/// Whether a fragment is left to the library to read into the caller's memory: it is one run, or has long
/// ones.
bool is_read_in_place(const Layout& layout, const Box& box);

/// How much of a variable one aggregator reads in a row, so that the system's reading ahead pays off.
std::size_t read_domain_bytes(std::size_t variable_bytes, std::size_t ranks);

/// How many ranks are aggregators. On several nodes, a few on each are enough to keep its network busy; but a
/// step that is to be written in the background needs all ranks' buffers.
std::size_t aggregator_count(const Nodes& nodes, const Settings& settings);

/// Who writes which domain: they are dealt in turn to aggregators, which are dealt in turn to the nodes.
class Aggregators {
public:
    /// By default every rank is one.
    Aggregators(const Nodes& nodes, std::optional<std::size_t> wanted);

    [[nodiscard]] std::size_t count() const { return count_; }
    /// Aggregators are numbered in the order of their turns. Nothing for any other rank.
    [[nodiscard]] std::optional<std::size_t> number_of(int rank) const;
    [[nodiscard]] int rank_of(std::size_t number) const;
    [[nodiscard]] int owner(const Layout& layout, std::size_t variable, std::size_t tile) const {
        return rank_of((layout.turn.value_or(variable) + layout.domain_of(tile)) % count_);
    }

private:
    std::size_t count_;
    std::size_t ranks_a_node_;
    std::size_t nodes_ = 0;
    std::size_t on_last_node_ = 0;
    std::vector<int> listed_;  ///< only where the nodes are irregular
};

/// On one coherent machine all ranks talk to the file system. Otherwise each opening and each sync goes to a
/// server, so only the aggregators do.
Seat seat_of(int rank, const Nodes& nodes, const Aggregators& aggregators, bool is_coherent);

/// The most that an aggregator takes in one round.
struct RoundLimit {
    std::size_t bytes = tile_bytes_limit;
    std::size_t fragments = 16384;
};

/// Cuts fragments in the file's order into rounds, and gives where each ends.
/// A tile is cut only if it is over the limit by itself, since its parts could not be merged.
std::vector<std::size_t> round_ends(std::span<const Slice> slices, const RoundLimit& limit = {});

}  // namespace slabio::detail
