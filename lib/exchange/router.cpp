#include "exchange/router.hpp"

#include <algorithm>
#include <iterator>

#include "exchange/load.hpp"

namespace slabio::detail {

Router::Router(const Communicator& comm, const Nodes& nodes, std::vector<Layout> layouts,
               const WriteSettings& settings, const PosixFile& data, Sink& sink, Profile& profile)
    : comm_(comm),
      layouts_(std::move(layouts)),
      route_(settings.route),
      sink_(sink),
      profile_(profile),
      alone_{[&sink](auto variable, auto& box, auto* values) { sink.write(variable, box, values); }},
      buffer_(settings.buffer, profile),
      spill_(data),
      merger_(layouts_, packing_, profile),
      two_phase_(comm, nodes, layouts_, settings, sink, merger_, spill_, profile) {}

/// The merger does not need `packing_` for a single parcel that has its place.
void Router::write_alone(Parcel parcel) {
    if (parcel.place() == nullptr) {
        parcel.move_to(packing_.get(std::max<std::size_t>(tile_bytes_limit, parcel.fragment.bytes)),
                       profile_);
    } else {
        parcel.leave_in_place();
    }
    if (layouts_[parcel.fragment.variable].compressed) {
        const auto writing = profile_.phase(Activity::writing);
        profile_.counts.spilled.add(parcel.fragment.bytes);
        spill_.add(parcel);
    } else {
        profile_.counts.direct.add(parcel.fragment.bytes);
        sink_.before_data_leaves();
        merger_.write({&parcel, 1}, alone_);
    }
}

std::shared_ptr<std::byte> Router::lend(std::size_t bytes) {
    std::shared_ptr<std::byte> room;
    if (bytes > 0 && bytes < buffer_.capacity() && !(room = buffer_.lend(bytes))) {
        flush();
        room = buffer_.lend(bytes);
    }
    return room;
}

void Router::put(const Piece& piece) {
    for_each_parcel(piece, layouts_[piece.variable], [&](const Parcel& parcel, const Box& tile) {
        // A fragment must not overtake earlier ones of its tile, which it may overwrite.
        if (!goes_direct(route_, layouts_[piece.variable], tile, parcel.region(tile)) ||
            buffer_.holds_part_of(parcel.fragment)) {
            if (buffer_.add(parcel, piece.is_lent)) {
                return;
            }
            flush();
            if (buffer_.add(parcel, piece.is_lent)) {
                return;
            }
        }
        write_alone(parcel);
    });
}

bool Router::has_waiting_near(const Piece& piece) const {
    bool found = false;
    for_each_parcel(piece, layouts_[piece.variable], [&](const Parcel& parcel, const Box& /*tile*/) {
        found = found || buffer_.holds_part_of(parcel.fragment) || spill_.holds_part_of(parcel.fragment);
    });
    return found;
}

void Router::flush() {
    sink_.before_data_leaves();
    const std::vector<Parcel> parcels = buffer_.take();
    for_each_tile(parcels, [&](std::span<const Parcel> tile) {
        if (layouts_[tile[0].fragment.variable].compressed) {
            std::ranges::for_each(tile, [&](const Parcel& parcel) { write_alone(parcel); });
            return;
        }
        for (const Parcel& parcel : tile) {
            profile_.counts.merged_alone.add(parcel.fragment.bytes);
        }
        merger_.write(tile, alone_);
    });
}

void Router::exchange() {
    FirstFailure failure;
    std::vector<Parcel> parcels;
    failure.unless_failed([&] {
        sink_.before_data_leaves();
        std::vector<Parcel> all = spill_.take();
        std::ranges::move(buffer_.take(), std::back_inserter(all));
        sort_by_tile(all);
        parcels = std::move(all);
    });
    two_phase_.run(std::move(parcels), failure);
    spill_.release();
    failure.rethrow();
}

void Router::put_all(std::span<const Piece> pieces) {
    FirstFailure failure;
    failure.unless_failed([&] { sink_.before_data_leaves(); });
    for_each_load(
        comm_, pieces, layouts_, route_, [&](const Parcel& parcel) { write_alone(parcel); },
        [&](std::vector<Parcel> load) { two_phase_.run(std::move(load), failure); }, failure);
    failure.rethrow();
}

void Router::fill(std::size_t variable, const Box& box, const Coverage& written, ByteSpan cell) {
    const Layout& layout = layouts_[variable];
    const Outlet outlet{alone_.write,
                        [&](auto number, auto& slab, auto* values) { sink_.read(number, slab, values); }};
    std::byte* values = packing_.get(tile_bytes_limit);
    std::size_t prepared = 0;
    layout.tiling.for_each_fragment(box, [&](std::size_t tile, const Box& tile_box, const Box& part) {
        if (two_phase_.aggregators().owner(variable, layout.domain_of(tile)) != comm_.rank()) {
            return;
        }
        for (const Region& hole : written.holes_in({part})) {
            const auto fragment = Fragment::of(variable, tile, tile_box, hole, layout.cell_bytes());
            if (fragment.bytes > prepared) {
                prepared = fragment.bytes;
                repeat(cell.data(), cell.size(), values, prepared);
            }
            const Parcel parcel{fragment, hole.pattern, memory_at(values, fragment.bytes)};
            merger_.write({&parcel, 1}, outlet);
        }
    });
}

}  // namespace slabio::detail
