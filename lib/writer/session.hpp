#pragma once

// One rank's side of an open `Writer`. `Session` wires the parts together, and each of the writer's calls is
// a function over it, in a file named after the call.
//
// A bad argument changes nothing. Any other failure is kept by the coordinator, and ends the session on all
// ranks at once; what was checkpointed stays in the journal.

#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include <slabio/writer.hpp>

#include "comm/finalize_hook.hpp"
#include "exchange/two_phase_reader.hpp"
#include "support/fail.hpp"
#include "support/notation.hpp"
#include "transport/keeper.hpp"
#include "writer/sync_points.hpp"

namespace slabio::detail {

/// The parts that last only while the file is open.
struct Engine {
    /// Collective.
    Engine(Session& session, std::chrono::milliseconds unwind_wait);

    DataPath path;
    Plan plan;
    Schedule schedule;
    Masks masks;
    Checkpointer checkpointer;
    SyncPoints sync_points;
    bool has_planned = false;
    bool has_rewound = false;
    std::size_t begun_steps;        ///< that may have cells, if those are more than the variables have
    std::size_t cells_to_come = 0;  ///< before the current step can have all, for a writer with one rank

    // For reading back. The reader keeps what it last read, which holds until the epoch, the puts or the
    // variables change.
    PlacedChunkReader chunk_reader;
    std::optional<TwoPhaseReader> reader;
    bool fills_missing = false;  ///< since a get asked for that
    std::tuple<std::uint64_t, std::uint64_t, std::size_t> read_at;
};

class Session {
public:
    /// Collective. If the file is a copy, rank 0 has its `original`.
    Session(MPI_Comm callers, const std::filesystem::path& path, const Schema& schema,
            const WriterOptions& options, const Original* original = nullptr);

    /// Runs one of the writer's calls, one thread's at a time, and starts the message of any failure with the
    /// file.
    template <class Work>
    decltype(auto) call(Work&& work) {
        const Call guard(*this);
        return at(name, std::forward<Work>(work));
    }
    /// The same for a call that this rank makes alone, whose failure also names the rank.
    template <class Work>
    decltype(auto) call_alone(Work&& work) {
        const Call guard(*this);
        try {
            return work();
        } catch (const std::exception&) {
            throw current_error(coordinator.failure() ? name : fmt::format("{}: rank {}", name, comm.rank()));
        }
    }

    /// Throws unless the file is open.
    Engine& engine();
    /// Runs the checks of arguments that only this rank has.
    template <class Check>
    [[nodiscard]] auto checked(Check check) {
        engine();
        try {
            return check();
        } catch (const std::exception&) {
            throw current_error(fmt::format("rank {}", comm.rank()));
        }
    }
    void warn(std::string_view message) const;
    /// Collective. Replaces the engine of a file that is sealed, and runs `between` while there is none.
    void restart_engine(const std::function<void()>& between);

    /// For a destructor: closes the file, or leaves it if an exception is unwinding, here or in another
    /// language. Prints any error.
    void end(bool has_foreign_exception = false) noexcept;
    [[nodiscard]] bool is_abandoned() const { return engine_ && engine_->sync_points.is_abandoned(); }

    std::string name;  ///< the path as the caller gave it
    Profile profile;
    Communicator comm;
    Coordinator coordinator;
    Nodes nodes;
    Settings settings;
    Opening opening;
    RootState root;
    std::optional<VariableTable> variables;
    std::optional<CloseReport> report;  ///< once the file is closed

private:
    /// Holds the lock for a call. If the call ends the session, this gives up what that holds.
    class Call {
    public:
        explicit Call(Session& session);
        ~Call();
        Call(const Call&) = delete;
        Call& operator=(const Call&) = delete;

    private:
        Session& session_;
        std::lock_guard<std::recursive_mutex> lock_;
        Profile::Phase phase_;
    };

    void release() noexcept;

    std::recursive_mutex mutex_;  ///< a program's own operation in `put_reduced` may call the writer
    int exceptions_at_start_ = std::uncaught_exceptions();
    Notation notation_ = Speaking::now();  ///< of its opener, for the messages of `end`
    std::chrono::milliseconds unwind_wait_;
    std::optional<Engine> engine_;
    std::optional<Keeper> keeper_;
    std::optional<FinalizeHook> hook_;
};

}  // namespace slabio::detail
