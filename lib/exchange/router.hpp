#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <vector>

#include <slabio/settings.hpp>

#include "exchange/buffer.hpp"
#include "exchange/two_phase_writer.hpp"
#include "geometry/coverage.hpp"

namespace slabio::detail {

/// Turns any pieces into a few large writes. One rank's pieces reach the file in the order of their puts.
class Router {
public:
    /// Does not communicate.
    Router(const Communicator& comm, const Nodes& nodes, std::vector<Layout> layouts,
           const WriteSettings& settings, const PosixFile& data, Sink& sink, Profile& profile);

    /// For more steps, while nothing waits. The tiles must stay as they are.
    void set_layouts(std::vector<Layout> layouts) { layouts_ = std::move(layouts); }

    [[nodiscard]] const Tiling& tiling(std::size_t variable) const { return layouts_[variable].tiling; }

    /// Room in the buffer, which is emptied first if need be; null if there is none. Never communicates.
    std::shared_ptr<std::byte> lend(std::size_t bytes);
    [[nodiscard]] bool has_lent(const void* memory) const { return buffer_.has_lent(memory); }

    /// Writes a piece, or has it wait in the buffer. Its fragments pass in order. Never communicates.
    void put(const Piece& piece);
    [[nodiscard]] std::size_t buffered_bytes(std::size_t variable, const Box& box) const {
        return detail::buffered_bytes(route_, layouts_[variable], box);
    }
    [[nodiscard]] bool has_waiting() const { return !buffer_.empty() || !spill_.empty(); }
    /// Whether any of it is for the tiles that a piece touches.
    [[nodiscard]] bool has_waiting_near(const Piece& piece) const;

    /// Empties the buffer without communicating: merges and writes what can be written alone.
    void flush();

    // A rank whose writes fail stays to the end of these two, and throws then.

    /// Collective. Has the aggregators merge and write all that waits.
    void exchange();
    /// Collective, while nothing waits. Writes pieces straight from their memory.
    void put_all(std::span<const Piece> pieces);

    /// While no rank writes anything else: sets this rank's share of the cells of `box` that are not
    /// `written`, which is the same on all ranks, to repeats of `cell`.
    void fill(std::size_t variable, const Box& box, const Coverage& written, ByteSpan cell);

private:
    void write_alone(Parcel parcel);

    const Communicator& comm_;
    std::vector<Layout> layouts_;
    Route route_;
    Sink& sink_;
    Profile& profile_;
    Outlet alone_;
    FragmentBuffer buffer_;
    Spill spill_;
    Scratch packing_;
    Merger merger_;
    TwoPhaseWriter two_phase_;
};

}  // namespace slabio::detail
