#pragma once

#include <deque>
#include <optional>

#include "comm/communicator.hpp"

namespace slabio::detail {

/// The collective syncs among planned puts: barriers that a rank posts and does not wait for. They have a
/// communicator of their own, since ranks may make other collective calls in between.
class PostedSyncs {
public:
    /// Collective. Ends the last series, and starts one in which each rank posts `count`.
    void start(const Communicator& comm, std::size_t count);
    void post();
    /// Returns whether any has become complete.
    bool advance();
    [[nodiscard]] bool are_complete() const { return unposted_ == 0 && requests_.empty(); }
    /// Collective. Posts those that are left, and waits for all.
    void finish();

private:
    std::optional<Communicator> comm_;
    std::size_t unposted_ = 0;
    std::deque<MPI_Request> requests_;
};

}  // namespace slabio::detail
