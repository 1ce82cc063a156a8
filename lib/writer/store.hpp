#pragma once

#include <cstddef>
#include <deque>
#include <span>
#include <vector>

#include "exchange/router.hpp"
#include "exchange/two_phase_reader.hpp"
#include "writer/block_scanner.hpp"
#include "writer/file_sink.hpp"

namespace slabio::detail {

/// One rank's way from values to the disk: it routes data, keeps its records, and syncs both in the right
/// order. When ranks act together is not its concern.
class Store {
public:
    /// Does not communicate.
    Store(const Communicator& comm, const Nodes& nodes, const Opening& opening, std::vector<Target> targets,
          const Settings& settings, Profile& profile);

    /// Never communicates.
    void put(Piece piece);
    /// The part of `put_all` that does not communicate, and comes first. The pieces go through the result.
    [[nodiscard]] std::deque<BlockScanner> prepare(std::span<Piece> pieces);
    /// Collective, while nothing waits.
    void put_all(std::span<const Piece> pieces, const std::deque<BlockScanner>& scanners);
    /// Never communicates. Room in the buffer; null if there is none.
    std::shared_ptr<std::byte> lend(std::size_t bytes) { return router_.lend(bytes); }
    /// While no rank writes anything else: sets this rank's share of the cells of `box` that are not
    /// `written` to the fill value.
    void fill(std::size_t variable, const Box& box, const Coverage& written);

    /// Writes what waits in the buffer, without communicating.
    void flush() { router_.flush(); }
    /// Never communicates. The piece's cells are in the file.
    void get(const Piece& piece);

    /// An independent checkpoint.
    void save_alone();
    /// Collective. Has the aggregators write what waits.
    void exchange();

    /// The file has this many steps now. Nothing may be waiting.
    void set_stored_steps(std::size_t steps);

    /// Their shapes have all the steps that the file has.
    [[nodiscard]] const std::vector<Target>& targets() const { return targets_; }
    [[nodiscard]] const Router& router() const { return router_; }
    [[nodiscard]] const Recorder& recorder() const { return recorder_; }
    Recorder& recorder() { return recorder_; }
    FileSink& file() { return file_; }
    Gpus& gpus() { return tools_.gpus; }

private:
    [[nodiscard]] std::vector<Layout> layouts() const;

    const Communicator& comm_;
    Nodes nodes_;
    std::vector<Target> targets_;
    std::vector<Shape> chunks_;
    std::size_t stripe_bytes_;
    Route route_;
    bool is_in_memory_;
    Recorder recorder_;
    FileSink file_;
    Router router_;
    ScanTools tools_;
    /// It keeps what it last read, so it serves only until something is put or the ranks have met.
    std::optional<TwoPhaseReader> two_phase_;
    std::pair<std::uint64_t, std::size_t> collector_made_at_;
};

}  // namespace slabio::detail
