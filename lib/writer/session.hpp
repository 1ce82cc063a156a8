#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <slabio/writer.hpp>

#include "comm/finalize_hook.hpp"
#include "progress/plan.hpp"
#include "writer/meeting.hpp"
#include "writer/open_files.hpp"
#include "writer/store.hpp"

namespace slabio::detail {

/// One rank's side of an open `Writer`: what the ranks do together, and when.
///
/// A bad argument changes nothing. Any other failure is kept, shared at the next meeting, and ends the
/// session on all ranks at once; what was checkpointed stays in the journal.
class Session {
public:
    Session(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
            const WriterOptions& options);

    std::vector<Box> plan(const AnyVariable& variable, const std::vector<Box>& boxes);
    void put(const AnyVariable& variable, const Box& box, Type type, const void* values, std::size_t count);
    void checkpoint();
    CloseReport close();
    [[nodiscard]] Shape chunks(const AnyVariable& variable) const;

    /// For a destructor: closes the file, or leaves it if an exception is unwinding. Prints any error.
    void end() noexcept;
    /// Whether the ranks failed to close the file together, so that it must wait for MPI_Finalize.
    [[nodiscard]] bool is_abandoned() const { return state_ == State::abandoned; }
    /// The path as the caller gave it.
    [[nodiscard]] const std::string& name() const { return name_; }

private:
    enum class State { open, closed, abandoned };

    void check_open() const;
    [[nodiscard]] std::size_t number_of(const AnyVariable& variable) const;
    void warn(std::string_view message) const;

    void attempt(const std::function<void()>& work);
    void together(const std::function<void()>& work);
    [[noreturn]] void end_with(const Error& error);

    std::uint64_t attend(Intent intent);
    [[noreturn]] void break_up(std::uint64_t all, Intent own);
    void collective_checkpoint();
    void next_epoch();
    void finish();
    void release() noexcept;

    void reschedule();
    void publish_stops_left();

    std::string name_;
    Communicator comm_;
    Schema schema_;
    std::chrono::milliseconds unwind_wait_;
    int exceptions_at_start_ = std::uncaught_exceptions();
    Settings settings_;
    Custody custody_;
    Opening opening_;
    std::vector<std::size_t> numbers_;  ///< the file's number for each variable of the schema
    std::optional<Store> store_;
    Plan plan_;
    Meetings meetings_{comm_};
    State state_ = State::open;
    std::optional<Error> failure_;  ///< this rank's own while open; afterwards, why the session ended
    CloseReport report_;
    std::optional<OpenFileNote> note_;
    std::optional<FinalizeHook> hook_;
};

}  // namespace slabio::detail
