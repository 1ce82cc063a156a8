#pragma once

#include <optional>

#include "exchange/router.hpp"
#include "exchange/two_phase_reader.hpp"
#include "progress/recorder.hpp"
#include "writer/block_scanner.hpp"
#include "writer/opening.hpp"
#include "writer/roles.hpp"

namespace slabio::detail {

/// One rank's way from values to the disk, and back: the parts, in the order in which they depend on one
/// another.
class DataPath {
public:
    /// Collective. `file` is rank 0's descriptor, and null elsewhere. All references outlive this.
    DataPath(const Communicator& comm, Coordinator& coordinator, const Nodes& nodes, const Opening& opening,
             std::shared_ptr<PosixFile> file, const VariableTable& variables, const Settings& settings,
             Profile& profile);

    /// Collective. The table has the new variables and axes by now. Only rank 0 needs the `definitions`.
    void define(const Blueprint& blueprint, const Definitions& definitions);

    /// Scans, routes and records a piece. If it `is_fresh`, nobody has written its cells. Never communicates.
    void put(Piece piece, bool is_fresh = false);
    /// Collective, while nothing waits and after a fence. The pieces are recorded together or not at all.
    void put_all(std::span<Piece> pieces);
    /// Never communicates. The piece's cells are written, and none of them waits in the buffer.
    void get(const Piece& piece);
    /// Collective. Sets the cells of some boxes that are not written to the fill value, durably. `choose`
    /// calls its argument for each box.
    using FillBox = std::function<void(std::size_t variable, const Box& box, const Coverage& written)>;
    void fill(const std::function<void(const FillBox&)>& choose);
    /// Collective, after the last checkpoint. Then no rank but rank 0 touches the file or the journal any
    /// more.
    void close();

private:
    FileSpace::Additions take_additions();
    void add_layouts(std::size_t first, bool start_blank);
    void revoke_if_known(const Piece& piece);

    const Communicator& comm_;
    Coordinator& coordinator_;
    const VariableTable& variables_;
    const Nodes& nodes_;
    const Opening& opening_;
    const Settings& settings_;
    std::size_t axes_seen_ = 0;
    std::size_t variables_seen_ = 0;
    Roles roles_;
    std::unique_ptr<CommitPipeline> pipeline_;
    std::unique_ptr<MpiFile> shared_file_;  ///< of the collective route
    RecordFunnel funnel_;

public:
    CommitPipeline& pipeline;
    FileSpace space;
    GroupCommit commits;
    WriteOrder order;
    TileFile tiles;
    CompressedChunks chunks;
    std::unique_ptr<Router> router;
    Recorder recorder;
    ScanTools scan_tools;

private:
    /// It keeps what it last read, which holds only until something is put or the ranks have met.
    std::optional<TwoPhaseReader> reader_;
    std::pair<std::uint64_t, Recorder::Position> read_at_;
};

}  // namespace slabio::detail
