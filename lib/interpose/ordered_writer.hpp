#pragma once

#include <optional>
#include <string>

#include <slabio/writer.hpp>

#include "interpose/accesses.hpp"
#include "interpose/meetings.hpp"

namespace slabio::interpose {

/// A variable of an `OrderedWriter`, which numbers them from 0.
struct Numbered {
    std::size_t number = 0;
    AnyVariable variable{};
};

Selection selection_of(const StridedBox& cells);

/// A writer for a program that knows nothing of its fences.
///
/// The program takes a put to be in the file once it returns, and orders puts and gets by its own barriers.
/// Collective puts and gets have a fence wherever they need one. Between independent ones no fence can be
/// made, so one that came out of order is found afterwards, and is an error.
class OrderedWriter {
public:
    enum class Call : std::uint8_t { define, fall_back, put, get, wait, sync, change_access, close };

    /// Collective. `name` starts its messages.
    OrderedWriter(MPI_Comm comm, std::string name);
    OrderedWriter(const OrderedWriter&) = delete;
    OrderedWriter& operator=(const OrderedWriter&) = delete;
    ~OrderedWriter() = default;

    [[nodiscard]] MPI_Comm comm() const { return meetings_.comm(); }
    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int ranks() const { return ranks_; }
    [[nodiscard]] bool is_root() const { return rank_ == 0; }

    /// Collective: starts a call. If the ranks are in different ones, it closes the file, and throws from
    /// then on.
    Note meet(Call call, Note own = {}, std::size_t variable = 0);
    /// After a collective call of `writer`.
    void note_fence();
    /// Throws once a get has been found to be out of order, or an `attempt` has failed.
    void check_order() const;

    /// Collective, after a meeting. Orders all puts so far before all later puts and gets.
    void fence();
    /// The same without a meeting, if all ranks call this. Otherwise it gives up after a while.
    void try_to_fence();
    [[nodiscard]] bool has_collective_puts(std::optional<std::size_t> variable = {}) const;

    /// An independent put.
    void put(const Numbered& variable, const StridedBox& cells, const void* values);
    /// For an independent put or get, as the program makes it.
    void note_put(const Numbered& variable, const StridedBox& cells);
    void note_get(const Numbered& variable, const StridedBox& cells);
    /// Cells that nobody has put are the fill value.
    void read(const Numbered& variable, const StridedBox& cells, void* values);

    /// Collective, after a meeting. Where the ranks' boxes overlap, the highest rank's values are stored.
    /// `values` is null on a rank that has none.
    void put_together(const Numbered& variable, const StridedBox& cells, const void* values);
    /// Collective, after a meeting. `put` gives this rank's values straight to `writer`. They are ordered
    /// after all earlier puts, and before all later ones. Where the ranks' cells overlap, any rank's are
    /// stored.
    void put_together(const Note& all, const std::function<void()>& put);
    /// Puts one value to this rank's share of a box, straight to `writer`.
    void fill_share(const AnyVariable& variable, Box box, const void* value);
    /// Runs puts in the middle of a collective call. A failure is thrown at its end, by `check_order`.
    void attempt(const std::function<void()>& put);
    /// Collective. Afterwards `read` gives all that any rank has put to this variable, box by box.
    void prepare_gets(std::size_t variable);
    /// If all ranks call this, it runs `prepare`, and makes a checkpoint. Otherwise it saves this rank's
    /// puts, unless it `insists` on the others.
    void sync(const Note& own, bool insists, const std::function<void(const Note& all)>& prepare);
    /// Collective, after a meeting. Throws if puts were out of order.
    void close_writer();
    /// Collective. Lets go of MPI.
    void hang_up() { meetings_.close(); }

    std::optional<Writer> writer;

private:
    struct Told {
        std::size_t after = 0;  ///< the variable's number and one; 0 for no values
        StridedBox cells{};
    };

    [[nodiscard]] Note with_own_state(Call call, Note own, std::size_t variable) const;
    void check_gets(const Note& all);
    void check_is_open() const;
    void log_put(const Numbered& variable, const StridedBox& cells);
    void store(const Numbered& variable, const StridedBox& cells, const void* values);
    void check_overlaps(const CloseReport& report) const;

    std::string name_;
    int rank_ = 0;
    int ranks_ = 0;
    Meetings meetings_;
    AccessLog puts_{true};
    AccessLog gets_{false};
    std::vector<bool> has_collective_puts_;  ///< since the last fence
    std::vector<std::string> names_;         ///< of the variables that were put
    std::vector<bool> is_independent_;       ///< whether it has ever had an independent put
    std::vector<Told> boxes_;                ///< of all ranks, in a collective put
    bool has_unlogged_puts_ = false;         ///< on some rank, since the last fence
    bool was_fenced_ = false;                ///< since the last meeting
    std::optional<Error> failure_;
    std::optional<Error> disorder_;
    std::optional<Error> end_;
};

}  // namespace slabio::interpose
