#pragma once

#include <cstdint>
#include <map>

#include "comm/communicator.hpp"
#include "comm/coordinator.hpp"
#include "geometry/coverage.hpp"
#include "storage/commit_pipeline.hpp"
#include "storage/record_funnel.hpp"
#include "transport/mpi_file.hpp"

namespace slabio::detail {

/// Keeps one rank's reads and writes from overtaking those that another has only queued.
///
/// A collective call returns while writes are under way, and sets a *fence* behind them. Mostly nothing
/// depends on them. But a rank that reads, or overwrites cells, first waits for all ranks to pass the last
/// fence: within a collective call by MPI, and outside one by watching the committers' marks in the journal.
/// Other ranks leave no write under way. An aggregator that fills holes writes cells that are not its own,
/// which counts as overwriting them, in either direction.
class WriteOrder {
public:
    /// `shared_file` is the collective route's, or null.
    WriteOrder(const Communicator& comm, Coordinator& coordinator, CommitPipeline& pipeline,
               RecordFunnel& funnel, MpiFile* shared_file, Profile& profile)
        : comm_(comm),
          coordinator_(coordinator),
          pipeline_(pipeline),
          funnel_(funnel),
          shared_file_(shared_file),
          profile_(profile) {}

    /// A put may overwrite cells: those of `revocation`, which is null if no record of them can be durable.
    void add_overwrite(const Record* revocation);
    /// No put is waiting in the buffer, so none of those is left.
    void note_empty_buffer() { has_overwrites_ = false; }
    void note_filled_holes() { has_filled_holes_ = true; }
    /// The cells that earlier runs wrote, by variable.
    void learn_of_earlier_runs(const std::vector<std::vector<Region>>& written);
    /// Whether a tile's aggregator would read what the file has there, once all writes are published. Where
    /// the file system is not coherent, it may read stale bytes unless it has been the tile's only writer.
    [[nodiscard]] bool reads_the_truth(std::size_t variable, const Box& tile) const;

    // These do not communicate.

    /// Around writes that a rank makes by itself, and not as an aggregator.
    void before_lone_writes(std::size_t variable);
    void after_lone_writes() { last_lone_write_ = pipeline_.writes_queued(); }
    /// Waits for all that any rank has written before the last fence, and for this rank's later writes.
    void before_reading();

    // These are collective, and end in an agreement.

    struct Exchange {
        bool has_fragments = false;
        bool has_scattered_cells = false;  ///< so that filling holes is worth waiting for
        bool follows_own_writes = false;   ///< its fragments may overwrite cells that need no revocation
    };
    struct Terms {
        bool has_fragments;  ///< on any rank
        bool may_fill_holes;
    };
    /// Before any values leave for other ranks.
    Terms before_exchange(const Exchange& own);
    /// Before a batch that follows a fence, and in which a rank that waited alone could not hear of another's
    /// failure.
    void before_batch();
    /// Returns all ranks' `flags` combined, which come from `first_user_flag` on.
    Flags fence(Flags flags = 0);
    /// Waits until all ranks have published all their writes.
    void settle();

    /// Collective, once the writer has failed. A rank whose disk is gone can set no mark to wait for.
    void learn_who_has_failed(bool has_this_rank);

    static constexpr Flags first_user_flag = first_free_flag << 8U;

private:
    [[nodiscard]] bool must_follow_others() const;
    void await_other_ranks();
    void save_revocations_together();
    Flags agree(Flags own);

    const Communicator& comm_;
    Coordinator& coordinator_;
    CommitPipeline& pipeline_;
    RecordFunnel& funnel_;
    MpiFile* shared_file_;
    Profile& profile_;
    std::uint64_t fences_ = 0;
    std::uint64_t passed_ = 0;              ///< by all ranks, for all this one knows
    std::uint64_t fence_behind_holes_ = 0;  ///< the last before which any rank filled some
    CommitPipeline::Ticket last_lone_write_ = 0;
    bool has_overwrites_ = false;
    bool has_filled_holes_ = false;
    Bytes failed_;  ///< 1 for each rank that has; empty until one does
    // These two are only kept where the file system is not coherent.
    Flags written_alone_ =
        0;  ///< the variables that any rank has, as of the last agreement; several share a bit
    std::map<std::size_t, Coverage> earlier_runs_;
};

}  // namespace slabio::detail
