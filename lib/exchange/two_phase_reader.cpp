#include "exchange/two_phase_reader.hpp"

#include <algorithm>

#include "exchange/decisions.hpp"
#include "exchange/load.hpp"
#include "geometry/tile_buffer.hpp"

namespace slabio::detail {

namespace {

/// A band of blocks may straddle two rows of chunks.
constexpr std::size_t slabs_kept = 2;

}  // namespace

TwoPhaseReader::TwoPhaseReader(const Communicator& comm, const Nodes& nodes, std::vector<Layout> layouts,
                               Read read, LocatedFile file)
    : comm_(comm),
      aggregators_(nodes, std::nullopt),
      layouts_(std::move(layouts)),
      read_(std::move(read)),
      file_(std::move(file)),
      out_(comm, RoundLimit().bytes),
      in_(comm, RoundLimit().bytes) {}

// Blocks that are read one by one lie side by side as a rule, and so find their rows here.
Cells TwoPhaseReader::slab_with(std::size_t variable, const Box& box, const Fragment* lone) {
    const std::size_t cell_bytes = layouts_[variable].cell_bytes();
    const std::size_t room = std::max(tile_bytes_limit, box.cells() * cell_bytes);
    auto slab = std::find_if(slabs_.begin(), slabs_.end(), [&](const Slab& each) {
        return each.variable == variable && contains(each.box, box);
    });
    if (slab == slabs_.end()) {
        if (slabs_.size() < slabs_kept) {
            slabs_.emplace_back();
        }
        slab = std::prev(slabs_.end());
        slab->variable = SIZE_MAX;  // in case the read fails
        if (lone != nullptr) {
            next_tiles_.guess_from(*lone, box.cells() * cell_bytes, layouts_[variable], file_);
        }
        read_(variable, box, slab->memory.get(room));
        slab->variable = variable;
        slab->box = box;
    }
    slabs_.splice(slabs_.begin(), slabs_, slab);
    return {slab->memory.get(room), slab->box, cell_bytes};
}

// The libraries would read a box row by row, so short rows are taken out of one read around them.
void TwoPhaseReader::read_tile(std::span<const Slice> slices, bool is_lone) {
    const Fragment& fragment = slices[0].fragment;
    const Layout& layout = layouts_[fragment.variable];
    const Box tile = layout.tiling.box(fragment.tile);
    if (std::byte* place = slices.size() == 1 ? contiguous(slices[0].memory) : nullptr) {
        if (const Region region = slices[0].region(tile);
            region.is_box() && is_read_in_place(layout, region.box)) {
            read_(fragment.variable, region.box, place);
            return;
        }
    }
    hand_out(slab_with(fragment.variable, slab_of(layout, slices), is_lone ? &fragment : nullptr), slices);
}

void TwoPhaseReader::hand_out(const Cells& slab, std::span<const Slice> slices) {
    const Box tile = layouts_[slices[0].fragment.variable].tiling.box(slices[0].fragment.tile);
    for (const Slice& slice : slices) {
        std::byte* place = contiguous(slice.memory);
        std::byte* values = place != nullptr
                                ? place
                                : packing_.get(std::max<std::size_t>(tile_bytes_limit, slice.fragment.bytes));
        gather_from_tile(slab, slice.region(tile), values);
        if (place == nullptr) {
            scatter(values, slice.memory);
        }
    }
}

void TwoPhaseReader::get(const Piece& piece) {
    for_each_slice(piece, layouts_[piece.variable], [&](const Slice& slice, const Box&) {
        read_tile({&slice, 1}, true);
    });
}

void TwoPhaseReader::read_tiles(std::span<const Slice> slices, ReadAhead& ahead) {
    for_each_tile(slices, [&](std::span<const Slice> tile) {
        const Layout& layout = layouts_[tile[0].fragment.variable];
        if (const SharedBytes values = ahead.take(tile)) {
            hand_out({values.get(), slab_of(layout, tile), layout.cell_bytes()}, tile);
        } else {
            read_tile(tile);
        }
    });
}

void TwoPhaseReader::get_all(std::span<const Piece> pieces) {
    Status status;
    std::vector<Slice> own;
    const auto read_own = [&] {
        ReadAhead ahead(layouts_, file_, own);
        read_tiles(own, ahead);
    };
    const auto read_alone = [&](const Slice& slice) {
        own.push_back(slice);
        if (own.size() == load_fragments) {
            read_own();
            own.clear();
        }
    };
    do {  // A rank that has no more, or has failed, goes on with empty loads until all are through.
        std::vector<Slice> load;
        status.attempt([&] {
            load = next_load(pieces, layouts_, read_alone);
            read_own();
        });
        own.clear();
        run(std::move(load), status);
    } while (comm_.allreduce(pieces.empty() || status.failure() ? 0 : 1, MPI_MAX) != 0);
    status.throw_if_failed();
}

// Sends are posted before any receive can wait for room, so the rank that is furthest behind always finds its
// partners ready.
void TwoPhaseReader::run(std::vector<Slice> slices, Status& status) {
    ExchangeSchedule schedule(comm_, aggregators_, layouts_, std::move(slices), {});
    ReadAhead ahead(layouts_, file_, schedule.aggregated());
    for (std::size_t round = 0; round < schedule.rounds(); ++round) {
        std::vector<Message> answers = schedule.with_clients(round);
        std::erase_if(answers, [&](const Message& message) { return message.rank == comm_.rank(); });
        for (const Message& message : answers) {
            std::byte* values = out_.room_for(message);
            for (Slice* slice : message.slices) {
                slice->memory = memory_at(values, slice->fragment.bytes);
                values += slice->fragment.bytes;
            }
        }
        status.attempt([&] { read_tiles(schedule.aggregated(round), ahead); });
        for (const Message& message : answers) {
            out_.send(message, in_place(message));
        }
        for (const Message& message : schedule.with_aggregators(round)) {
            if (std::byte* place = in_place(message)) {
                in_.receive(message, place);
                continue;
            }
            std::byte* first = in_.room_for(message);
            in_.receive(message, first, [&status, message, values = first]() mutable {
                for (const Slice* slice : message.slices) {
                    status.attempt([&] { scatter(values, slice->memory); });  // A conversion may refuse.
                    values += slice->fragment.bytes;
                }
            });
        }
        in_.finish();
        out_.finish();
    }
}

}  // namespace slabio::detail
