#pragma once

#include <deque>

#include "comm/coordinator.hpp"
#include "comm/pair_handshake.hpp"

namespace slabio::detail {

/// A coordinator's reductions, in MPI. They have a communicator of their own, since one that a rank has
/// withdrawn from is still under way while that rank makes other collective calls.
class MpiLink final : public RankLink {
public:
    /// Collective.
    explicit MpiLink(const Communicator& comm) : comm_(comm.handle()), handshake_(comm_) {}

    [[nodiscard]] int rank() const override { return comm_.rank(); }
    Reduction start(Flags own) override;
    std::optional<Flags> result(Reduction reduction) override;
    Error first_error(const std::optional<Error>& own) override { return comm_.first_error(own).value(); }
    void summon(std::uint64_t sync_point) override { handshake_.summon_callers(sync_point); }
    bool is_awaited_elsewhere() override { return handshake_.has_callers(); }

    PairHandshake& handshake() { return handshake_; }
    /// Collective. Waits for the reductions that this rank gave up on, and lets go of MPI. Until then, this
    /// object must stay where it is.
    void close();

private:
    struct UnderWay {
        Flags flags;
        MPI_Request request = MPI_REQUEST_NULL;
    };

    Communicator comm_;
    PairHandshake handshake_;
    std::deque<UnderWay> reductions_;
    Reduction first_ = 0;  ///< the number of the first of those
};

}  // namespace slabio::detail
