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

/// A writer for a program that knows nothing of its fences.
///
/// The program takes a put to be in the file once it returns, and orders puts and gets by its own barriers.
/// Collective puts and gets have a fence wherever they need one. Between independent ones no fence can be
/// made, so one that came out of order is found afterwards, and is an error.
class OrderedWriter {
public:
    enum class Call : std::uint8_t { define, fall_back, put, get, sync, change_access, close };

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
    /// Throws once a get has been found to be out of order.
    void check_order() const;

    void put(const Numbered& variable, const StridedBox& cells, const void* values);
    void get(const Numbered& variable, const StridedBox& cells, void* values);
    /// Collective, after a meeting. Where the ranks' boxes overlap, the highest rank's values are stored.
    void put_together(const Numbered& variable, const StridedBox& cells, const void* values);
    /// Collective.
    void get_together(const Numbered& variable, const StridedBox& cells, void* values);
    /// Orders the variable's collective puts before its independent puts and gets, if all ranks call this.
    void leave_collective_access(const Numbered& variable);
    /// If all ranks call this, it runs `define` if any `has_changes`, and makes a checkpoint. Otherwise it
    /// saves this rank's puts.
    void sync(bool has_changes, const std::function<void()>& define);
    /// Collective, after a meeting. Throws if puts were out of order.
    void close_writer();
    /// Collective. Lets go of MPI.
    void hang_up() { meetings_.close(); }

    std::optional<Writer> writer;

private:
    [[nodiscard]] Note with_own_state(Call call, Note own, std::size_t variable) const;
    void check_gets(const Note& all);
    void fence();

    std::string name_;
    int rank_ = 0;
    int ranks_ = 0;
    Meetings meetings_;
    AccessLog puts_{true};
    AccessLog gets_{false};
    std::vector<bool> has_collective_puts_;  ///< since the last fence
    std::vector<std::string> names_;         ///< of the variables that were put
    std::vector<std::uint64_t> boxes_;       ///< of all ranks, in a collective put
    std::optional<Error> disorder_;
    std::optional<Error> end_;
};

}  // namespace slabio::interpose
