#include "combine/window_state.hpp"

#include <algorithm>
#include <cstdio>

#include "combine/combiner.hpp"
#include "comm/mpi_call.hpp"
#include "comm/sparse_exchange.hpp"
#include "geometry/boxes.hpp"
#include "support/fail.hpp"
#include "support/status.hpp"

namespace slabio::detail {
namespace {

constexpr std::chrono::seconds window_unwind_wait{10};

MpiOperation plain_bytes() {
    return {MPI_OP_NULL, MPI_BYTE};
}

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
    epochs_.emplace(neighbours_->comm(), std::move(partners), given, bytes_);
    learn_shapes();
    hook_.emplace([this] {
        exceptions_at_start_ = std::uncaught_exceptions();
        static_cast<void>(end());
    });
}

/// Collective. Checks the arguments, and gives the place of the program's memory.
std::optional<std::byte*> WindowState::agree_on(const std::optional<AnyView>& memory, const Error* fault) {
    std::optional<std::byte*> place;
    neighbours_->comm().agree_on_claim(rank(), [&] {
        throw_if_any(fault);
        cell_bytes_ = cell_size_ * size_of(type_);
        if (cell_size_ == 0 || cell_size_ > gibibyte / size_of(type_) ||
            __builtin_mul_overflow(shape_.cells(), cell_bytes_, &bytes_) || bytes_ > PTRDIFF_MAX / 2) {
            fail(ErrorCode::invalid_argument, "no window can have the shape {} with {} of {} in a cell",
                 to_string(shape_), cell_size_, to_string(type_));
        }
        if (memory) {
            const Memory& cells = output_of(*memory, "the memory");
            place = contiguous(cells);
            if (memory->type() != type_ || cells.bytes != bytes_ || (bytes_ > 0 && *place == nullptr)) {
                fail(ErrorCode::invalid_argument,
                     "the memory has {} of {}, but the shape {} needs {} of {}, end to end", memory->size(),
                     to_string(memory->type()), to_string(shape_), shape_.cells() * cell_size_,
                     to_string(type_));
            }
        } else {
            aligned_bytes(bytes_);  // MPI might end the job if there is not that much.
        }
        return Communicator::Claim{fmt::format("makes cells of {} {} in {} memory", cell_size_,
                                               to_string(type_),
                                               memory ? "the program's" : "the window's own")};
    });
    return place;
}

/// Collective.
void WindowState::learn_shapes() {
    const Bytes own = pack(shape_, epochs_->displacement());
    std::map<int, Bytes> outgoing;
    for (const Neighbour& neighbour : neighbours_->all()) {
        outgoing[neighbour.rank()] = own;
    }
    for (const auto& [sender, bytes] : sparse_exchange(neighbours_->comm(), outgoing)) {
        Decoder decoder(bytes);
        const Shape shape = decoder.shape();
        peers_[neighbours_->of_rank(sender).index()] = {shape, shape.cells(), decoder.number()};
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

/// Checks the arguments.
WindowState::Target WindowState::target_of(const Neighbour& neighbour, const Place& place,
                                           const AnyView& values) const {
    check_open();
    const Peer& peer = peers_[index_of(neighbour)];
    const std::size_t cells = cell_size_ == 1 ? values.size() : values.size() / cell_size_;
    if (values.type() != type_ || values.size() != cells * cell_size_) {
        fail(ErrorCode::invalid_argument, "the values are {} of {}, but a cell is {} of {}", values.size(),
             to_string(values.type()), cell_size_, to_string(type_));
    }
    const auto outside = [&](const Box& box, const Shape& shape) {
        fail(ErrorCode::invalid_argument, "the box {} is outside the shape {} of rank {}", to_string(box),
             to_string(shape), neighbour.rank());
    };
    if (!place.box) {
        if (place.offset > peer.cells || cells > peer.cells - place.offset) {
            outside({place.offset, cells}, peer.cells);
        }
        return {place.offset, cells};
    }
    const Box& box = *place.box;
    if (!fits(box, peer.shape)) {
        outside(box, peer.shape);
    }
    if (box.cells() != cells) {
        fail(ErrorCode::invalid_argument, "the box {} has {} cells, but there are values for {}",
             to_string(box), box.cells(), cells);
    }
    Target target{offset_in(whole(peer.shape), box.start), cells};
    if (cells > 0 && run_length(box.count, peer.shape) < cells) {
        target.count = std::make_unique<Shape>(box.count);
    }
    return target;
}

/// Null unless they lie end to end, and outside the cells, which the neighbours may change meanwhile.
std::byte* WindowState::usable_in_place(const Memory& values) const {
    std::byte* first = contiguous(values);
    const auto begin = reinterpret_cast<std::uintptr_t>(first);
    const auto cells = reinterpret_cast<std::uintptr_t>(epochs_->memory());
    return begin < cells + bytes_ && cells < begin + values.bytes ? nullptr : first;
}

/// Gives its place among the staged values.
std::size_t WindowState::make_room(std::size_t bytes) {
    const std::size_t place = round_up(staged_bytes_, alignof(std::max_align_t));
    staged_.resize(std::max(staged_.size(), place + bytes));
    staged_bytes_ = place + bytes;
    return place;
}

void WindowState::send(const Neighbour& neighbour, const Place& place, const AnyView& values,
                       std::optional<Builtin> op, bool is_deferred) {
    const Input input = Input::of(values, "the values");
    Transfer transfer{target_of(neighbour, place, values),
                      is_deferred && !input.device ? usable_in_place(input.memory) : nullptr, 0, op,
                      op ? mpi_operation(*op, type_) : plain_bytes()};
    if (cell_bytes_ > transfer.mpi.most_bytes) {
        fail(ErrorCode::unsupported, "this MPI sums {} rightly only in cells of up to {} bytes",
             to_string(type_), transfer.mpi.most_bytes);
    }
    if (transfer.target.cells == 0) {
        return;
    }
    if (transfer.in_place == nullptr) {
        transfer.staged_at = make_room(input.memory.bytes);
        input.pack(values_of(transfer), gpus_);
    }
    peers_[neighbour.index()].transfers.push_back(std::move(transfer));
}

void WindowState::get(const Neighbour& neighbour, const Place& place, const AnyView& values) {
    const Memory& arrival = output_of(values, "the values");
    Target target = target_of(neighbour, place, values);
    if (target.cells > 0) {
        std::byte* in_place = usable_in_place(arrival);
        peers_[neighbour.index()].transfers.push_back({std::move(target),
                                                       in_place,
                                                       in_place == nullptr ? make_room(arrival.bytes) : 0,
                                                       {},
                                                       plain_bytes(),
                                                       std::make_unique<Memory>(arrival)});
    }
}

void WindowState::carry_out_here(const Transfer& transfer) {
    const Target& target = transfer.target;
    const Box all = whole(shape_);
    const Memory cells =
        target.count
            ? window(memory_at(data(), bytes_), all, {cell_at(all, target.first), *target.count}, cell_bytes_)
            : memory_at(data() + target.first * cell_bytes_, target.cells * cell_bytes_);
    std::byte* values = values_of(transfer);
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
    const Target& target = transfer.target;
    MPI_Datatype item = transfer.mpi.datatype;
    const auto cell_items = static_cast<int>(transfer.op ? cell_size_ : cell_bytes_);
    for (std::size_t done = 0, cells = 0; done < target.cells; done += cells) {
        cells = target.cells - done;
        if (cells * cell_bytes_ > transfer.mpi.most_bytes) {
            cells = transfer.mpi.most_bytes / cell_bytes_;
        }
        std::size_t first = target.first + done;
        BoxTypes::Items there{item, static_cast<int>(cells) * cell_items};
        if (target.count) {
            const Box part = leading_box(whole(*target.count), done, cells);
            cells = part.cells();
            first = target.first + offset_in(whole(peer.shape), part.start);
            there = types_.of(part.count, peer.shape, {item, cell_items}, cell_bytes_);
        }
        const auto offset = static_cast<MPI_Aint>(peer.displacement + first * cell_bytes_);
        std::byte* values = values_of(transfer) + done * cell_bytes_;
        const int items = static_cast<int>(cells) * cell_items;
        MPI_Win handle = epochs_->window();
        if (transfer.arrival) {
            check_mpi(MPI_Get(values, items, item, rank, offset, there.count, there.datatype, handle));
        } else if (transfer.op) {
            check_mpi(MPI_Accumulate(values, items, item, rank, offset, there.count, there.datatype,
                                     transfer.mpi.op, handle));
        } else {
            check_mpi(MPI_Put(values, items, item, rank, offset, there.count, there.datatype, handle));
        }
    }
}

void WindowState::carry_out_for(int target) {
    const Peer& peer = peers_[neighbours_->of_rank(target).index()];
    // MPICH lets one rank of a node accumulate at a time, so half of the ranks do that first.
    for (const bool accumulates : {rank() % 2 == 0, rank() % 2 != 0}) {
        for (const Transfer& transfer : peer.transfers) {
            if (transfer.op.has_value() == accumulates) {
                target == rank() ? carry_out_here(transfer) : start(transfer, peer, target);
            }
        }
    }
}

void WindowState::fence() {
    check_open();
    throw_if_any(failure_ ? &*failure_ : nullptr);
    Status status;
    const auto carry_out = [&](int target) { status.insist([&] { carry_out_for(target); }); };
    if (neighbours_->find(rank())) {
        carry_out(rank());  // Before the others may touch the cells.
    }
    const std::optional<int> gone = epochs_->run(std::ref(carry_out));
    for (Peer& peer : peers_) {
        for (const Transfer& transfer : peer.transfers) {
            if (transfer.arrival && transfer.in_place == nullptr && !gone && !status.failure()) {
                scatter(values_of(transfer), *transfer.arrival);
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
    status.throw_if_failed();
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
            for (Peer& peer : peers_) {
                peer.transfers.clear();
            }
            return epochs_->close(window_unwind_wait);
        }
        close();
    } catch (const std::exception& error) {
        static_cast<void>(std::fprintf(stderr, "slabio: window: rank %d: %s\n", rank(), error.what()));
    }
    return true;
}

}  // namespace slabio::detail
