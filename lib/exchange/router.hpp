#pragma once

// From any pieces to a few large transfers. A piece is cut into *fragments*, each its part in one *tile*. A
// fragment with long runs is written by its own rank. The others go through two-phase I/O: they move to their
// tile's *aggregator*, which merges them. A fragment together with its values is a *parcel*.

#include <cstddef>
#include <span>
#include <vector>

#include <slabio/settings.hpp>

#include "exchange/buffer.hpp"
#include "exchange/two_phase_writer.hpp"
#include "geometry/coverage.hpp"

namespace slabio::detail {

/// Chooses each fragment's route. One rank's pieces reach the file in the order of their puts.
class Router {
public:
    /// Does not communicate.
    Router(const Communicator& comm, Coordinator& coordinator, const Aggregators& aggregators,
           const WriteSettings& settings, CommitPipeline& pipeline, StorageParts storage, Profile& profile);

    /// For the next variables. Does not communicate, and no exchange is under way.
    void add_variables(std::vector<Layout> layouts);

    [[nodiscard]] bool aggregates(std::size_t variable, std::size_t tile) const {
        return two_phase_.aggregators().owner(layouts_[variable], variable, tile) == comm_.rank();
    }
    [[nodiscard]] const Tiling& tiling(std::size_t variable) const { return layouts_[variable].tiling; }
    [[nodiscard]] const FragmentBuffer& buffer() const { return buffer_; }

    // These do not communicate.

    /// Room in the buffer, which is emptied first if need be; null if there is none.
    SharedBytes lend(std::size_t bytes);
    /// Whether `put` would take a piece through its passage in its own order.
    [[nodiscard]] bool keeps_order(const Piece& piece) const;
    /// Queues the writes of a piece, or has it wait in the buffer.
    void put(const Piece& piece);
    [[nodiscard]] std::size_t buffered_bytes(std::size_t variable, const Box& box) const {
        return detail::buffered_bytes(route_, layouts_[variable], box);
    }
    /// Whether anything waits for an exchange that came before a position of the buffer.
    [[nodiscard]] bool has_waiting(std::size_t position = SIZE_MAX) const {
        return buffer_.has_any_before(position) || !spill_.empty();
    }
    /// Whether any of it is for the tiles that a piece touches.
    [[nodiscard]] bool has_waiting_near(const Piece& piece) const;
    /// Empties the buffer: merges and writes what can be written alone.
    void flush();

    // These are collective.

    /// Has the aggregators merge and write what waits, up to a position of the buffer.
    void exchange(std::size_t position = SIZE_MAX);
    /// While nothing waits. Writes pieces straight from their memory.
    void put_all(std::span<const Piece> pieces);

    /// While no rank has any other write under way: sets this rank's share of the cells of `box` that are not
    /// `written`, which is the same on all ranks, to repeats of `cell`. Does not communicate.
    void fill(std::size_t variable, const Box& box, const Coverage& written, ByteSpan cell);

private:
    [[nodiscard]] bool must_wait(const Parcel& parcel, const Box& tile) const;
    [[nodiscard]] bool uses_bands(const Piece& piece) const;
    [[nodiscard]] bool add_to_buffer(Parcel parcel);
    void route(const Piece& piece);
    [[nodiscard]] bool put_in_one_pass(const Piece& band);
    void write_alone(Parcel parcel);
    void finish_lone_writes();
    void flush_buffer();
    void note_if_empty();

    const Communicator& comm_;
    Coordinator& coordinator_;
    std::vector<Layout> layouts_;
    Route route_;
    CommitPipeline& pipeline_;
    StorageParts storage_;
    Profile& profile_;
    FragmentBuffer buffer_;
    Spill spill_;
    Scratch packing_;
    Merger merger_;
    TwoPhaseWriter two_phase_;
    bool is_writing_alone_ = false;
};

}  // namespace slabio::detail
