#include "writer/session.hpp"

#include "comm/mpi_call.hpp"
#include "support/spelling.hpp"
#include "support/status.hpp"

namespace slabio::detail {

Session::Call::Call(Session& session)
    : session_(session), lock_(session.mutex_), phase_(session.profile, Activity::other) {
    if (session.engine_) {
        session.engine_->path.pipeline.allow_mpi(may_call_mpi());
    }
}

Session::Call::~Call() {
    std::optional<Engine>& engine = session_.engine_;
    if (!engine || session_.is_abandoned()) {
        return;
    }
    if (session_.report || session_.coordinator.has_ended()) {
        session_.release();
        return;
    }
    session_.coordinator.insist([&] {
        // The keeper cannot sync what MPI has written, and other ranks may need that to read it.
        if (CommitPipeline& pipeline = engine->path.pipeline; pipeline.uses_mpi() &&
                                                              !session_.opening.destination.is_coherent &&
                                                              !session_.coordinator.failure()) {
            pipeline.publish_writes();
        }
        if (session_.keeper_) {
            session_.keeper_->wake_by(engine->path.next_due(true));
        }
    });
}

Engine& Session::engine() {
    if (coordinator.has_ended()) {
        throw Error(coordinator.failure().value());
    }
    if (!engine_) {
        fail(ErrorCode::usage, "the writer is closed");
    }
    return *engine_;
}

void Session::restart_engine(const std::function<void()>& between) {
    engine().path.hang_up(true);
    engine_.reset();
    try {
        between();
        engine_.emplace(*this, unwind_wait_);
    } catch (const std::exception&) {
        release();
        throw;
    }
}

void Session::warn(std::string_view message) const {
    warn_about(name, message);
}

/// Collective if the file is still open. Gives up all that needs MPI, and the lock.
void Session::release() noexcept {
    const std::lock_guard lock(mutex_);
    keeper_.reset();
    try {
        coordinator.close();
        if (engine_) {
            engine_->path.hang_up(report.has_value());
            engine_->path.pipeline.finish_commits();  // Checkpoints that are under way still count.
        }
    } catch (const std::exception& error) {
        if (!coordinator.failure()) {
            warn(error.what());
        }
    }
    const bool fails_together = engine_ && !report && coordinator.has_ended() && !is_abandoned();
    engine_.reset();
    if (fails_together) {  // The lock must outlast the other ranks' last writes.
        try_to([&] { static_cast<void>(comm.allreduce(0, MPI_MAX)); });
    }
    root = {};
    comm.free();
}

}  // namespace slabio::detail
