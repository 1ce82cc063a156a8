#include "combine/window_state.hpp"

#include <algorithm>
#include <cstdio>

#include "combine/combiner.hpp"
#include "comm/mpi_call.hpp"
#include "comm/sparse_exchange.hpp"
#include "geometry/boxes.hpp"
#include "support/fail.hpp"
#include "support/first_failure.hpp"

namespace slabio::detail {
namespace {

constexpr std::chrono::seconds window_unwind_wait{10};

}  // namespace

WindowState::WindowState(std::shared_ptr<const Neighbours> neighbours, Type type, const Shape& shape,
                         const std::optional<AnyView>& memory, std::size_t cell_size, const Error* fault)
    : neighbours_(std::move(neighbours)),
      type_(type),
      shape_(shape),
      cell_size_(cell_size),
      peers_(neighbours_->all().size()) {
    check_usable(neighbours_->comm().handle());
    const std::optional<std::byte*> given = agree_on(memory, fault);
    std::vector<int> partners;
    for (const Neighbour& neighbour : neighbours_->all()) {
        if (neighbour.rank() != rank()) {
            partners.push_back(neighbour.rank());
        }
    }
    epochs_.emplace(neighbours_->comm(), std::move(partners), given, shape.cells() * cell_bytes());
    learn_shapes();
    hook_.emplace([this] {
        exceptions_at_start_ = std::uncaught_exceptions();
        static_cast<void>(end());
    });
}

/// Collective. Checks the arguments, and gives the place of the program's memory.
std::optional<std::byte*> WindowState::agree_on(const std::optional<AnyView>& memory,
                                                const Error* fault) const {
    std::optional<std::byte*> place;
    neighbours_->comm().agree(rank(), [&] {
        throw_if_any(fault);
        std::size_t bytes = 0;
        if (cell_size_ == 0 || cell_size_ > gibibyte / size_of(type_) ||
            __builtin_mul_overflow(shape_.cells(), cell_bytes(), &bytes) || bytes > PTRDIFF_MAX / 2) {
            fail(ErrorCode::invalid_argument, "no window can have the shape {} with {} of {} in a cell",
                 to_string(shape_), cell_size_, to_string(type_));
        }
        if (memory) {
            const Memory& cells = output_of(*memory, "the memory");
            place = contiguous(cells);
            if (memory->type() != type_ || cells.bytes != bytes || (bytes > 0 && *place == nullptr)) {
                fail(ErrorCode::invalid_argument,
                     "the memory has {} of {}, but the shape {} needs {} of {}, end to end", memory->size(),
                     to_string(memory->type()), to_string(shape_), shape_.cells() * cell_size_,
                     to_string(type_));
            }
        } else {
            aligned_bytes(bytes);  // MPI might end the job if there is not that much.
        }
        return Communicator::Claim{fmt::format("makes cells of {} {} in {} memory", cell_size_,
                                               to_string(type_),
                                               memory ? "the program's" : "the window's own")};
    });
    return place;
}

/// Collective.
void WindowState::learn_shapes() {
    Encoder encoder;
    encoder.shape(shape_);
    encoder.number(epochs_->displacement());
    const Bytes own = encoder.take();
    std::map<int, Bytes> outgoing;
    for (const Neighbour& neighbour : neighbours_->all()) {
        outgoing[neighbour.rank()] = own;
    }
    for (const auto& [sender, bytes] : sparse_exchange(neighbours_->comm(), outgoing)) {
        Decoder decoder(bytes);
        peers_[neighbours_->of_rank(sender).index()] = {decoder.shape(), decoder.number()};
    }
}

void WindowState::check_open() const {
    if (!epochs_) {
        fail(ErrorCode::usage, "it is closed");
    }
}

std::byte* WindowState::data() const {
    check_open();
    return epochs_->memory();
}

std::size_t WindowState::index_of(const Neighbour& neighbour) const {
    return neighbours_->checked(neighbour.neighbourhood(), neighbour.index()).index();
}

/// Checks the arguments, and makes room for the values.
WindowState::Transfer WindowState::transfer_for(const Neighbour& neighbour, const Place& place,
                                                const AnyView& values) {
    check_open();
    const Peer& peer = peers_[index_of(neighbour)];
    if (values.type() != type_ || values.size() % cell_size_ != 0) {
        fail(ErrorCode::invalid_argument, "the values are {} of {}, but a cell is {} of {}", values.size(),
             to_string(values.type()), cell_size_, to_string(type_));
    }
    const std::size_t cells = values.size() / cell_size_;
    Transfer transfer{place.box ? *place.box : Box{place.offset, cells}, !place.box};
    if (const Shape frame = peer.frame_of(transfer); !fits(transfer.box, frame)) {
        fail(ErrorCode::invalid_argument, "the box {} is outside the shape {} of rank {}",
             to_string(transfer.box), to_string(frame), neighbour.rank());
    }
    if (transfer.box.cells() != cells) {
        fail(ErrorCode::invalid_argument, "the box {} has {} cells, but there are values for {}",
             to_string(transfer.box), transfer.box.cells(), cells);
    }
    transfer.staged_at = round_up(staged_bytes_, alignof(std::max_align_t));
    staged_.resize(std::max(staged_.size(), transfer.staged_at + cells * cell_bytes()));
    return transfer;
}

void WindowState::add(const Neighbour& neighbour, Transfer transfer) {
    if (const std::size_t bytes = transfer.box.cells() * cell_bytes(); bytes > 0) {
        staged_bytes_ =
            peers_[neighbour.index()].transfers.emplace_back(std::move(transfer)).staged_at + bytes;
    }
}

void WindowState::send(const Neighbour& neighbour, const Place& place, const AnyView& values,
                       std::optional<Builtin> op) {
    const Input input = Input::of(values, "the values");
    Transfer transfer = transfer_for(neighbour, place, values);
    if ((transfer.op = op)) {
        mpi_operation(*op, type_);
    }
    input.pack(staged_.data() + transfer.staged_at, gpus_);
    add(neighbour, std::move(transfer));
}

void WindowState::get(const Neighbour& neighbour, const Place& place, const AnyView& values) {
    const Memory& arrival = output_of(values, "the values");
    Transfer transfer = transfer_for(neighbour, place, values);
    transfer.arrival = arrival;
    add(neighbour, std::move(transfer));
}

void WindowState::carry_out_here(const Transfer& transfer, const Peer& self) {
    const Memory cells = window(memory_at(data(), shape_.cells() * cell_bytes()),
                                whole(self.frame_of(transfer)), transfer.box, cell_bytes());
    std::byte* values = &staged_[transfer.staged_at];
    if (transfer.arrival) {
        gather(cells, values);
    } else if (transfer.op) {
        const AnyOperation op(*transfer.op);
        combine_all(Combiner(op, type_, cells.bytes, gpus_), {memory_at(values, cells.bytes)}, cells);
    } else {
        scatter(values, cells);
    }
}

void WindowState::start(const Transfer& transfer, const Peer& peer, int rank) {
    const MpiOperation op =
        transfer.op ? mpi_operation(*transfer.op, type_) : MpiOperation{MPI_OP_NULL, MPI_BYTE};
    const BoxTypes::Items cell{op.datatype, static_cast<int>(transfer.op ? cell_size_ : cell_bytes())};
    const Shape frame = peer.frame_of(transfer);
    const std::size_t cells = transfer.box.cells();
    const std::size_t most = gibibyte / cell_bytes();  // MPI 3.1 counts in `int`.
    for (std::size_t done = 0; done < cells;) {
        const Box part = cells <= most ? transfer.box : leading_box(transfer.box, done, most);
        const auto [datatype, count] = types_.of(part.count, frame, cell, cell_bytes());
        const auto there =
            static_cast<MPI_Aint>(peer.displacement + offset_in(whole(frame), part.start) * cell_bytes());
        std::byte* values = &staged_[transfer.staged_at + done * cell_bytes()];
        const int items = static_cast<int>(part.cells()) * cell.count;
        MPI_Win handle = epochs_->window();
        if (transfer.arrival) {
            check_mpi(MPI_Get(values, items, op.datatype, rank, there, count, datatype, handle));
        } else if (transfer.op) {
            check_mpi(
                MPI_Accumulate(values, items, op.datatype, rank, there, count, datatype, op.op, handle));
        } else {
            check_mpi(MPI_Put(values, items, op.datatype, rank, there, count, datatype, handle));
        }
        done += part.cells();
    }
}

void WindowState::fence() {
    check_open();
    throw_if_any(failure_ ? &*failure_ : nullptr);
    FirstFailure failure;
    const auto carry_out = [&](int target) {
        failure.keep([&] {
            const Peer& peer = peers_[neighbours_->of_rank(target).index()];
            for (const Transfer& transfer : peer.transfers) {
                target == rank() ? carry_out_here(transfer, peer) : start(transfer, peer, target);
            }
        });
    };
    if (neighbours_->find(rank())) {
        carry_out(rank());  // Before the others may touch the cells.
    }
    const std::optional<int> gone = epochs_->run(std::ref(carry_out));
    for (Peer& peer : peers_) {
        for (const Transfer& transfer : peer.transfers) {
            if (transfer.arrival && !gone && !failure.happened()) {
                scatter(&staged_[transfer.staged_at], *transfer.arrival);
            }
        }
        peer.transfers.clear();
    }
    staged_bytes_ = 0;
    if (gone) {
        failure_ = Error(ErrorCode::rank_left,
                         fmt::format("rank {} has closed its window instead of joining this fence", *gone));
        throw Error(*failure_);
    }
    failure.rethrow();
}

void WindowState::check_nothing_dropped() {
    std::size_t dropped = 0;
    for (Peer& peer : peers_) {
        dropped += std::exchange(peer.transfers, {}).size();
    }
    if (dropped > 0) {
        fail(ErrorCode::usage,
             "it was closed with no fence after {} puts, gets or accumulates, which are dropped", dropped);
    }
}

void WindowState::close() {
    if (epochs_) {
        epochs_->close();
        epochs_.reset();
        types_.clear();
        staged_ = Bytes();
        check_nothing_dropped();
    }
}

bool WindowState::end() noexcept {
    try {
        if (epochs_ && std::uncaught_exceptions() > exceptions_at_start_) {
            peers_.assign(peers_.size(), {});
            return epochs_->close(window_unwind_wait);
        }
        close();
    } catch (const std::exception& error) {
        static_cast<void>(std::fprintf(stderr, "slabio: window: rank %d: %s\n", rank(), error.what()));
    }
    return true;
}

}  // namespace slabio::detail
