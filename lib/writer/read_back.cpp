// What a writer tells of the cells that are written, and how it reads them back.
#include <set>

#include "geometry/cell_set.hpp"
#include "geometry/tile_buffer.hpp"
#include "schema/fill_value.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {

namespace {

const Recorder& recorder_with_all_puts(Session& session) {
    DataPath& path = session.engine().path;
    session.coordinator.attempt([&] { path.send_all(); });
    return path.recorder;
}

/// A box in one tile: what the file has, and over that this rank's parcels that have not reached the tile's
/// owner.
void read_box(Session& session, std::size_t variable, const Box& box, std::byte* values) {
    Engine& engine = session.engine();
    DataPath& path = engine.path;
    const StoredVariable& stored = path.cache.variable(variable);
    const Cells cells{values, box, stored.form.cell_bytes};
    if (const auto place = path.space.addresses().find(variable, stored.form.chunk_number(box.start))) {
        engine.chunk_reader.read(
            [&](std::size_t address, std::span<std::byte> bytes) {
                path.pipeline.transport().read(address, bytes);
            },
            stored.form, *place, box, cells);
    } else {
        repeat(stored.fill_cell.data(), stored.fill_cell.size(), values, box.cells() * cells.cell_bytes);
    }
    path.outbox.for_each_undelivered(path.owner_of(variable, stored.tiling.tile_of(box.start)),
                                     [&](const Parcel& parcel) {
                                         if (parcel.record.variable == variable) {
                                             lay_over(parcel, parcel.record.region(), cells);
                                         }
                                     });
    if (engine.fills_missing) {
        fill_regions(cells, path.recorder.written_around(variable, box).holes_in({box}),
                     fill_of_missing(*session.variables->tracker().schema().find_variable(stored.name),
                                     session.opening.own_fills[variable]));
    }
}

}  // namespace

void read_piece(Session& session, const Piece& piece) {
    Engine& engine = session.engine();
    DataPath& path = engine.path;
    session.coordinator.attempt([&] { path.pipeline.rethrow_failure(); });
    session.coordinator.attempt_or_throw([&] {
        std::set<int> owners;
        path.layout(piece.variable)
            .tiling.for_each_fragment(piece.region.box, [&](std::size_t tile, const Box&, const Box&) {
                owners.insert(path.owner_of(piece.variable, tile));
            });
        // While it waits for one, another may take a batch.
        for (std::uint64_t before = UINT64_MAX;
             std::exchange(before, path.outbox.taken()) != path.outbox.taken();) {
            if (!path.recorder.known(piece.variable).empty()) {
                path.await_fence();
            }
            std::ranges::for_each(owners, [&](int owner) { path.await_batches(owner); });
        }
        path.publish_own();
    });
    const std::tuple state(path.recorder.epoch(), session.profile.counts.puts.times,
                           session.variables->size());
    if (!engine.reader || std::get<2>(engine.read_at) != std::get<2>(state)) {
        std::vector<Layout> layouts;
        for (std::size_t number = 0; number < session.variables->size(); ++number) {
            layouts.push_back(path.layout(number));
        }
        engine.reader.emplace(session.comm, session.nodes, std::move(layouts),
                              TileSource{[&](std::size_t variable, const Box& box, std::byte* values) {
                                  at(fmt::format("cannot read back box {} of \"{}\"", to_string(box),
                                                 (*session.variables)[variable].name),
                                     [&] { read_box(session, variable, box, values); });
                              }});
    }
    if (std::exchange(engine.read_at, state) != state) {
        engine.reader->forget();
    }
    engine.reader->get(piece);
}

std::vector<Box> missing_cells(Session& session, const AnyVariable& variable, const std::optional<Box>& box) {
    const Recorder& recorder = recorder_with_all_puts(session);
    const VariableTable& variables = *session.variables;
    const std::size_t number = variables.number_of(variable);
    const Box cells = box ? checked_box(variables.extent_of(number), *box) : whole(variables[number].shape);
    return gaps_in(cells, recorder.written_around(number, cells), variables[number].triangle);
}

std::size_t selection_size(Session& session, const AnyVariable& variable, const Selection& selection) {
    session.engine();
    return checked_size(session.variables->extent_of(session.variables->number_of(variable)), selection);
}

void get_values(Session& session, const AnyVariable& variable, const Selection& selection,
                const AnyView& values, Missing missing) {
    DataPath& path = session.engine().path;
    const auto piece =
        session.variables->piece_of(variable, selection, values, path.scan_tools.gpus, Direction::read);
    if (!piece) {
        return;
    }
    const OpenVariable& open = (*session.variables)[piece->variable];
    const Recorder& recorder = recorder_with_all_puts(session);
    const CellSet written = recorder.written_around(piece->variable, piece->region.box);
    if (missing == Missing::fill) {
        if (Engine& engine = session.engine(); !std::exchange(engine.fills_missing, true)) {
            engine.reader.reset();
        }
    } else if (const auto gap = a_gap_in(piece->region, written, open.triangle)) {
        fail(ErrorCode::missing_data, "cells of \"{}\" are missing: {} was not written", variable.name,
             to_string(*gap));
    }
    bool waits = false;
    for_each_slice(*piece, path.layout(piece->variable), [&](const Slice& /*slice*/, const Box& tile) {
        waits = waits || (open.compressed && recorder.own(piece->variable).may_overlap(tile));
    });
    if (waits) {
        fail(ErrorCode::usage,
             "cannot read back \"{}\" yet: it is compressed, and puts to these chunks wait for a collective "
             "call such as checkpoint()",
             variable.name);
    }
    read_piece(session, *piece);
}

}  // namespace slabio::detail
