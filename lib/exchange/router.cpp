#include "exchange/router.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "exchange/band_copy.hpp"
#include "exchange/load.hpp"

namespace slabio::detail {

Router::Router(const Communicator& comm, Coordinator& coordinator, const Aggregators& aggregators,
               const WriteSettings& settings, CommitPipeline& pipeline, StorageParts storage,
               Profile& profile)
    : comm_(comm),
      coordinator_(coordinator),
      route_(settings.route),
      pipeline_(pipeline),
      storage_(storage),
      profile_(profile),
      buffer_(settings.buffer),
      spill_(pipeline.file()),
      merger_(layouts_, storage.tiles, storage.chunks, storage.order, profile),
      two_phase_(comm, coordinator, aggregators, layouts_, settings, storage, merger_, spill_, profile) {}

void Router::add_variables(std::vector<Layout> layouts) {
    join_small_variables(layouts, layouts_.empty() ? 0 : layouts_.back().turn.value_or(0) + 1);
    two_phase_.make_room_for(layouts);
    std::ranges::move(layouts, std::back_inserter(layouts_));
}

void Router::write_alone(Parcel parcel) {
    if (!layouts_[parcel.fragment.variable].compressed) {
        profile_.counts.direct.add(parcel.fragment.bytes);
        storage_.order.before_lone_writes(parcel.fragment.variable);
        is_writing_alone_ = true;
        merger_.write({&parcel, 1}, {});
        return;
    }
    if (parcel.place() == nullptr) {
        parcel.move_to(packing_.get(std::max<std::size_t>(tile_bytes_limit, parcel.fragment.bytes)),
                       profile_);
    } else {
        parcel.leave_in_place();
    }
    const auto writing = profile_.phase(Activity::writing);
    profile_.counts.spilled.add(parcel.fragment.bytes);
    spill_.add(parcel);
}

void Router::finish_lone_writes() {
    if (std::exchange(is_writing_alone_, false)) {
        storage_.tiles.submit();
        storage_.order.after_lone_writes();
    }
}

SharedBytes Router::lend(std::size_t bytes) {
    if (bytes == 0 || bytes >= buffer_.capacity()) {
        return nullptr;
    }
    // From the start of a page, the values can be written past the page cache.
    const std::size_t alignment = bytes >= 64 * page_bytes ? system_page_bytes() : cache_line_bytes;
    SharedBytes room = buffer_.take_room(bytes, alignment);
    while (!room && pipeline_.finish_a_write()) {  // It may be writing from an earlier loan.
        room = buffer_.take_room(bytes, alignment);
    }
    if (!room) {
        flush();
        pipeline_.finish_writes();
        room = buffer_.take_room(bytes, alignment);
    }
    return room;
}

/// A fragment must not overtake earlier ones of its tile, which it may overwrite.
bool Router::must_wait(const Parcel& parcel, const Box& tile) const {
    return !goes_direct(route_, layouts_[parcel.fragment.variable], tile, parcel.region(tile)) ||
           buffer_.holds_part_of(parcel.fragment);
}

/// False if there is no room.
bool Router::add_to_buffer(Parcel parcel) {
    if (!parcel.is_lent) {
        if (!(parcel.owner = buffer_.take_room(parcel.fragment.bytes))) {
            return false;
        }
        parcel.move_to(parcel.owner.get(), profile_);
    } else if (!buffer_.has_room_for(0)) {
        return false;
    }
    buffer_.add(std::move(parcel));
    return true;
}

void Router::route(const Piece& piece) {
    for_each_parcel(piece, layouts_[piece.variable], [&](const Parcel& parcel, const Box& tile) {
        if (must_wait(parcel, tile)) {
            if (add_to_buffer(parcel)) {
                return;
            }
            flush_buffer();
            if (add_to_buffer(parcel)) {
                return;
            }
        }
        write_alone(parcel);
    });
}

/// False, and nothing is done, if the band has too many fragments or there is no room for all at once.
bool Router::put_in_one_pass(const Piece& band) {
    constexpr std::size_t most_fragments = 256;
    std::vector<std::pair<Parcel, Box>> parcels;
    for_each_parcel(band, layouts_[band.variable], [&](const Parcel& parcel, const Box& tile) {
        if (parcels.size() <= most_fragments) {
            parcels.emplace_back(parcel, tile);
        }
    });
    if (parcels.size() > most_fragments || band.memory.bytes > pipeline_.buffer_bytes() / 4 * 3) {
        return false;
    }
    std::vector<Cells> targets;
    for (auto& [parcel, tile] : parcels) {
        if (must_wait(parcel, tile)) {
            if (!(parcel.owner = buffer_.take_room(parcel.fragment.bytes, cache_line_bytes))) {
                return false;
            }
            parcel.memory = memory_at(parcel.owner.get(), parcel.fragment.bytes);
            targets.push_back({parcel.owner.get(), parcel.fragment.box(tile), band.cell_bytes()});
        }
    }
    std::vector<StagedBox> direct;
    for (const auto& [parcel, tile] : parcels) {
        if (!parcel.owner) {
            const StagedBox& staged =
                direct.emplace_back(storage_.tiles.stage(band.variable, parcel.fragment.box(tile)));
            targets.push_back({staged.values.get(), staged.place.box, band.cell_bytes()});
        }
    }
    copy_band(band, targets, packing_, profile_);
    for (auto& [parcel, tile] : parcels) {
        if (parcel.owner) {
            buffer_.add(std::move(parcel));
        }
    }
    for (StagedBox& staged : direct) {
        profile_.counts.direct.add(staged.place.bytes());
        storage_.order.before_lone_writes(band.variable);
        is_writing_alone_ = true;
        storage_.tiles.write(std::move(staged));
    }
    return true;
}

bool Router::uses_bands(const Piece& piece) const {
    return !pipeline_.writes_at_once() && is_copied_in_bands(piece, layouts_[piece.variable]);
}

bool Router::keeps_order(const Piece& piece) const {
    return uses_bands(piece) || tiling(piece.variable).keeps_order(piece.region.box);
}

void Router::put(const Piece& piece) {
    if (uses_bands(piece)) {
        for_each_band(piece, tiling(piece.variable), [&](Piece band) {
            if (!put_in_one_pass(band)) {
                std::exchange(band.passage, nullptr)->pass(band.memory, nullptr);
                route(band);
            }
        });
    } else {
        route(piece);
    }
    finish_lone_writes();
    note_if_empty();
}

bool Router::has_waiting_near(const Piece& piece) const {
    bool found = false;
    for_each_parcel(piece, layouts_[piece.variable], [&](const Parcel& parcel, const Box& /*tile*/) {
        found = found || buffer_.holds_part_of(parcel.fragment) || spill_.holds_part_of(parcel.fragment);
    });
    return found;
}

void Router::note_if_empty() {
    if (!has_waiting()) {
        storage_.order.note_empty_buffer();
    }
}

void Router::flush_buffer() {
    const std::vector<Parcel> parcels = buffer_.take();
    for_each_tile(parcels, [&](std::span<const Parcel> tile) {
        if (layouts_[tile[0].fragment.variable].compressed) {
            std::ranges::for_each(tile, [&](const Parcel& parcel) { write_alone(parcel); });
            return;
        }
        for (const Parcel& parcel : tile) {
            profile_.counts.merged_alone.add(parcel.fragment.bytes);
        }
        storage_.order.before_lone_writes(tile[0].fragment.variable);
        is_writing_alone_ = true;
        merger_.write(tile, {});
    });
}

void Router::flush() {
    flush_buffer();
    finish_lone_writes();
    note_if_empty();
}

void Router::exchange(std::size_t position) {
    std::vector<Parcel> parcels;
    coordinator_.attempt([&] {
        std::vector<Parcel> all = spill_.take();
        std::ranges::move(buffer_.take(position), std::back_inserter(all));
        sort_by_tile(all);
        parcels = std::move(all);
    });
    two_phase_.run(std::move(parcels));
    spill_.release();
    note_if_empty();
}

void Router::put_all(std::span<const Piece> pieces) {
    constexpr Flags has_more = first_free_flag;
    storage_.order.before_batch();
    for (;;) {
        std::vector<Parcel> load;
        bool follows_own_writes = false;
        coordinator_.attempt([&] {
            std::set<std::pair<std::size_t, std::size_t>> written;
            load = next_load(pieces, layouts_, route_, [&](const Parcel& parcel) {
                written.emplace(parcel.fragment.variable, parcel.fragment.tile);
                write_alone(parcel);
            });
            finish_lone_writes();
            follows_own_writes = std::ranges::any_of(load, [&](const Parcel& each) {
                return written.contains({each.fragment.variable, each.fragment.tile});
            });
        });
        two_phase_.run(std::move(load), follows_own_writes);
        if (!has(coordinator_.agree(flag_if(!pieces.empty(), has_more)), has_more)) {
            return;
        }
        storage_.order.settle();  // A later piece wins, whichever route it takes.
    }
}

void Router::fill(std::size_t variable, const Box& box, const Coverage& written, ByteSpan cell) {
    const Layout& layout = layouts_[variable];
    std::byte* values = packing_.get(tile_bytes_limit);
    std::size_t prepared = 0;
    layout.tiling.for_each_fragment(box, [&](std::size_t tile, const Box& tile_box, const Box& part) {
        // Only the tile's aggregator knows which of its holes it may fill.
        if (!aggregates(variable, tile)) {
            return;
        }
        for (const Region& hole : written.holes_in({part})) {
            const auto fragment = Fragment::of(variable, tile, tile_box, hole, layout.cell_bytes());
            if (fragment.bytes > prepared) {
                prepared = fragment.bytes;
                repeat(cell.data(), cell.size(), values, prepared);
            }
            const Parcel parcel{fragment, hole.pattern, memory_at(values, fragment.bytes)};
            merger_.write({&parcel, 1}, {.may_fill_holes = true});
        }
    });
    storage_.tiles.submit();
}

}  // namespace slabio::detail
