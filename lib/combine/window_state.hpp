#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include <slabio/window.hpp>

#include "combine/operands.hpp"
#include "comm/box_types.hpp"
#include "comm/builtin.hpp"
#include "comm/epochs.hpp"
#include "comm/finalize_hook.hpp"
#include "comm/neighbours.hpp"

namespace slabio::detail {

/// One rank's side of a window: it lists what the program asks for, and carries that out at the fence.
class WindowState {
public:
    /// Collective. With a `fault`, it joins the other ranks only to make all of them throw it.
    WindowState(std::shared_ptr<const Neighbours> neighbours, Type type, const Shape& shape,
                const std::optional<AnyView>& memory, std::size_t cell_size, const Error* fault);

    [[nodiscard]] int rank() const { return neighbours_->comm().rank(); }
    [[nodiscard]] std::byte* data() const;
    [[nodiscard]] const Shape& shape() const { return shape_; }
    [[nodiscard]] const Shape& shape(const Neighbour& neighbour) const {
        return peers_[index_of(neighbour)].shape;
    }

    /// Without an `op` it is a put.
    void send(const Neighbour& neighbour, const Place& place, const AnyView& values,
              std::optional<Builtin> op, bool is_deferred);
    void get(const Neighbour& neighbour, const Place& place, const AnyView& values);
    void fence();
    void close();

    /// For a destructor: closes it, and prints any error. False if an exception is unwinding and the other
    /// ranks did not come; it must then live on, and closes in MPI_Finalize.
    [[nodiscard]] bool end() noexcept;

private:
    /// Cells of a neighbour's window.
    struct Target {
        std::size_t first;  ///< in C order
        std::size_t cells;
        std::unique_ptr<Shape> count{};  ///< of their box; null if they are one run
    };
    struct Transfer {
        Target target;
        std::byte* in_place;  ///< the program's memory, if MPI takes that; or else …
        std::size_t staged_at;
        std::optional<Builtin> op;
        MpiOperation mpi;
        std::unique_ptr<Memory> arrival{};  ///< of a get
    };
    struct Peer {
        Shape shape{};
        std::size_t cells = 0;
        std::size_t displacement = 0;
        std::vector<Transfer> transfers{};
    };

    [[nodiscard]] std::optional<std::byte*> agree_on(const std::optional<AnyView>& memory,
                                                     const Error* fault);
    void learn_shapes();
    void check_open() const;
    [[nodiscard]] std::size_t index_of(const Neighbour& neighbour) const;
    [[nodiscard]] Target target_of(const Neighbour& neighbour, const Place& place,
                                   const AnyView& values) const;
    [[nodiscard]] std::byte* usable_in_place(const Memory& values) const;
    [[nodiscard]] std::size_t make_room(std::size_t bytes);
    [[nodiscard]] std::byte* values_of(const Transfer& transfer) {
        return transfer.in_place != nullptr ? transfer.in_place : staged_.data() + transfer.staged_at;
    }
    void carry_out_here(const Transfer& transfer);
    void start(const Transfer& transfer, const Peer& peer, int rank);
    void carry_out_for(int target);
    void check_nothing_dropped();

    std::shared_ptr<const Neighbours> neighbours_;
    Type type_;
    Shape shape_;
    std::size_t cell_size_;
    std::size_t cell_bytes_ = 0;
    std::size_t bytes_ = 0;
    int exceptions_at_start_ = std::uncaught_exceptions();
    std::vector<Peer> peers_;       ///< by neighbour
    std::optional<Epochs> epochs_;  ///< until it is closed
    BoxTypes types_;
    Gpus gpus_;
    Bytes staged_;  ///< the values of the transfers; only the first `staged_bytes_` count
    std::size_t staged_bytes_ = 0;
    std::optional<Error> failure_;
    std::optional<FinalizeHook> hook_;
};

}  // namespace slabio::detail
