#pragma once

#include <chrono>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <slabio/writer.hpp>

#include "combine/combiner.hpp"
#include "comm/finalize_hook.hpp"
#include "progress/plan.hpp"
#include "support/fail.hpp"
#include "support/notation.hpp"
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
    /// If the file is a copy, rank 0 has its `original`.
    Session(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
            const WriterOptions& options, const Original* original = nullptr);

    // With a `fault`, these three join the other ranks only to make all of them throw it.
    std::vector<Box> plan(const AnyVariable& variable, const std::vector<Box>& boxes,
                          const Error* fault = nullptr);
    void put_all(const Batch& batch, const Error* fault = nullptr);
    void put_reduced(const AnyVariable& variable, const Box& box, const AnyView& values,
                     const AnyOperation& op, std::optional<MPI_Comm> group, const Error* fault = nullptr);

    void put(const AnyVariable& variable, const Selection& selection, const AnyView& values);
    AnySpan span(const AnyVariable& variable, Selection selection);
    void put(AnySpan& span);
    std::size_t next_step();
    void rewind_to_step(std::size_t step);
    [[nodiscard]] std::size_t steps() const { return steps_; }
    void checkpoint();
    CloseReport close();
    [[nodiscard]] Shape chunks(const AnyVariable& variable) const;
    [[nodiscard]] Found found() const { return opening_.found; }
    /// Of the whole variable, if there is no box.
    [[nodiscard]] std::vector<Box> missing(const AnyVariable& variable, const std::optional<Box>& box) const;
    [[nodiscard]] std::size_t checked_size(const AnyVariable& variable, const Selection& selection) const;
    void get(const AnyVariable& variable, const Selection& selection, const AnyView& values);

    /// Runs one of the writer's calls, and starts the message of any failure with the file.
    template <class Work>
    decltype(auto) call(Work&& work) {
        const auto busy = profile_.phase(Activity::other);
        return at(name_, std::forward<Work>(work));
    }

    /// Runs `work`, and starts the message of any failure with the file and the rank. The session's own
    /// failure names its rank already.
    template <class Work>
    decltype(auto) here(Work&& work) const {
        try {
            return work();
        } catch (const std::exception&) {
            throw current_error(failure_ ? name_ : fmt::format("{}: rank {}", name_, comm_.rank()));
        }
    }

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
    [[nodiscard]] Extent extent_of(std::size_t number) const;
    [[nodiscard]] std::optional<Piece> piece_of(const AnyVariable& variable, const Selection& selection,
                                                const AnyView& values) const;
    /// Runs the checks of a call that only this rank makes.
    template <class Check>
    [[nodiscard]] auto checked(Check check) const {
        check_open();
        try {
            return check();
        } catch (const std::exception&) {
            throw rank_error(comm_.rank());
        }
    }
    void put_piece(const std::optional<Piece>& piece);
    void store_lacking(const Piece& piece, const Plan::Block* block);
    void count_put(const Piece& piece);
    void warn(std::string_view message) const;

    void await_group(MPI_Comm group);
    void reduce_slab(const Communicator& members, const Combiner& combiner, const Piece& piece,
                     const Box& slab);
    std::vector<RecordSum> sum_of_records();

    void attempt(const std::function<void()>& work);
    void together(const std::function<void()>& work);
    [[noreturn]] void end_with(const Error& error);

    std::uint64_t condition();
    std::uint64_t attend(Intent intent);
    void warn_of_wait(Intent intent, std::chrono::seconds waited) const;
    [[noreturn]] void break_up(std::uint64_t all, Intent own);
    void deliver(const std::function<void()>& exchange);
    void save_metadata();
    void collective_checkpoint(bool always_durable = false);
    void next_epoch();
    void finish();
    void save_profile() const;
    void release() noexcept;

    void open_file();
    void fill_first(std::size_t from_step, bool only_stepped);
    [[nodiscard]] const Dimension& unlimited() const;
    void set_steps(std::size_t steps);

    void reschedule();
    void catch_up_with_schedule();
    void publish_stops_left();

    std::string name_;
    Profile profile_;
    std::filesystem::path profile_path_;  ///< on rank 0
    Communicator comm_;
    Schema schema_;
    std::chrono::milliseconds unwind_wait_;
    int exceptions_at_start_ = std::uncaught_exceptions();
    Notation notation_ = Speaking::now();  ///< of its opener, for the messages of `end`
    Settings settings_;
    RootState root_;
    Opening opening_;
    std::vector<std::size_t> numbers_;    ///< the file's number for each variable of the schema
    std::vector<AnyVariable> variables_;  ///< by the file's numbers, with the steps that count
    std::size_t steps_ = 0;
    std::size_t stored_steps_ = 0;
    std::optional<Store> store_;
    Plan plan_;
    bool has_schedule_ = false;
    std::size_t checkpoints_passed_ = 0;  ///< of the schedule, by the rank that was furthest in `put_all`
    std::size_t checkpoint_calls_ = 0;
    Meetings meetings_{comm_};
    State state_ = State::open;
    std::optional<Error> failure_;  ///< this rank's own while open; afterwards, why the session ended
    CloseReport report_;
    std::optional<OpenFileNote> note_;
    std::optional<FinalizeHook> hook_;
};

}  // namespace slabio::detail
