#include "exchange/router.hpp"

#include <exception>

namespace slabio::detail {

Router::Router(const Communicator& comm, std::vector<Layout> layouts, const WriteSettings& settings,
               Sink& sink)
    : rank_(comm.rank()),
      layouts_(std::move(layouts)),
      route_(settings.route),
      sink_(sink),
      buffer_(settings.buffer),
      merger_(layouts_, sink, packing_),
      exchange_(comm, Aggregators(comm.size(), settings.aggregators), settings.buffer) {}

void Router::put(std::size_t variable, const ConstCells& values, const Box& box) {
    const Layout& layout = layouts_[variable];
    layout.tiling.for_each_fragment(box, [&](std::size_t tile, const Box& tile_box, const Box& part) {
        // A fragment must not overtake earlier ones of its tile, which it may overwrite.
        if (!goes_direct(route_, layout, tile_box, part) || buffer_.holds_part_of(variable, tile)) {
            const auto fragment = Fragment::of(variable, tile, tile_box, part, layout.cell_bytes);
            if (!buffer_.has_room_for(fragment)) {
                flush();
            }
            if (buffer_.has_room_for(fragment)) {
                copy_cells(values, {buffer_.add(fragment), part, layout.cell_bytes}, part);
                return;
            }
        }
        sink_.before_data_leaves();
        sink_.write(variable, part, packed(values, part, packing_));
    });
}

std::size_t Router::buffered_bytes(std::size_t variable, const Box& box) const {
    const Layout& layout = layouts_[variable];
    std::size_t bytes = 0;
    layout.tiling.for_each_fragment(box, [&](std::size_t /*tile*/, const Box& tile_box, const Box& part) {
        if (!goes_direct(route_, layout, tile_box, part)) {
            bytes += part.cells() * layout.cell_bytes + fragment_overhead;
        }
    });
    return bytes;
}

void Router::flush() {
    sink_.before_data_leaves();
    merger_.write(buffer_.take());
}

void Router::exchange() {
    std::exception_ptr failure;
    const auto unless_failed = [&](auto&& work) {
        try {
            if (!failure) {
                work();
            }
        } catch (const std::exception&) {
            failure = std::current_exception();
        }
    };
    std::vector<Parcel> parcels;
    unless_failed([&] {
        sink_.before_data_leaves();
        parcels = buffer_.take();
    });
    exchange_.run(std::move(parcels),
                  [&](std::span<const Parcel> round) { unless_failed([&] { merger_.write(round); }); });
    if (failure) {
        std::rethrow_exception(failure);
    }
}

void Router::fill(std::size_t variable, std::span<const Box> boxes, ByteSpan pattern) {
    const Layout& layout = layouts_[variable];
    std::byte* values = packing_.get(tile_bytes_limit);
    std::size_t prepared = 0;
    for (const Box& box : boxes) {
        layout.tiling.for_each_fragment(box, [&](std::size_t tile, const Box& /*tile_box*/, const Box& part) {
            if (exchange_.aggregators().owner(variable, tile) != rank_) {
                return;
            }
            if (const std::size_t bytes = part.cells() * layout.cell_bytes; bytes > prepared) {
                repeat(pattern.data(), pattern.size(), values, bytes);
                prepared = bytes;
            }
            sink_.write(variable, part, values);
        });
    }
}

}  // namespace slabio::detail
