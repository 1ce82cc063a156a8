#include "writer/data_path.hpp"

#include <algorithm>

#include "geometry/triangle.hpp"
#include "stats/host/scan.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// A put looks for messages each time that it has copied so much.
constexpr std::size_t bytes_between_exchanges = 128 * kibibyte;

/// Collective. What `make` gives, unless it fails on any rank.
template <class Make>
auto made_on_all(Coordinator& coordinator, Make make) {
    decltype(make()) made;
    coordinator.agree_on([&] { made = make(); });
    return made;
}

/// Collective.
std::unique_ptr<MpiFile> open_shared_file(const Communicator& comm, Coordinator& coordinator,
                                          CommitPipeline& pipeline, const Settings& settings) {
    std::unique_ptr<MpiFile> shared;
    if (settings.write.route == Route::collective) {
        coordinator.insist([&] {
            shared = std::make_unique<MpiFile>(
                comm.handle(), LibraryPath(pipeline.file(), pipeline.destination().driver_prefix),
                settings.mpi_hints, MPI_MODE_RDWR);
            pipeline.watch_syncs_of(*shared);
        });
        coordinator.agree();
    }
    return shared;
}

/// What a cell holds that nobody writes. An HDF5 dataset has a fill value of its own, zero if none is set,
/// and an absent compressed chunk reads as that whatever the attributes say.
Bytes fill_cell_of(const OpenVariable& variable, const Bytes& own_fill, Format format, bool is_late) {
    if (variable.fill == Fill::none) {
        return Bytes(1);
    }
    if ((variable.compressed && is_late) ||
        (!variable.has_fill_attribute && (format == Format::hdf5 || !own_fill.empty()))) {
        return own_fill.empty() ? Bytes(1) : own_fill;
    }
    return variable.fill_value.bytes();
}

}  // namespace

DataPath::DataPath(const Communicator& comm, Coordinator& coordinator, const Nodes& nodes,
                   const Opening& opening, const RootState& root, const VariableTable& variables,
                   const Settings& settings, Profile& profile)
    : comm_(comm),
      coordinator_(coordinator),
      variables_(variables),
      nodes_(nodes),
      opening_(opening),
      settings_(settings),
      profile_(profile),
      aggregators(nodes, aggregator_count(nodes, settings)),
      seat(seat_of(comm.rank(), nodes, aggregators, opening.destination.is_coherent)),
      pipeline_(made_on_all(coordinator,
                            [&] {
                                return std::make_unique<CommitPipeline>(opening.destination, root.file, seat,
                                                                        opening.table, settings, profile);
                            })),
      pipeline(*pipeline_),
      shared_file(open_shared_file(comm, coordinator, pipeline, settings)),
      space(comm, coordinator, pipeline, opening.format,
            {root.file, root.file ? &pipeline.posix() : nullptr, settings.mpi_hints,
             opening.destination.is_coherent,
             static_cast<std::size_t>(std::ranges::count_if(
                 variables, [](const OpenVariable& each) { return each.axis || each.compressed; }))},
            take_additions(), opening.found == Found::new_file ? nullptr : &root.inheritance, opening.epoch,
            profile),
      recorder(opening.table, opening.epoch, comm.rank()),
      cache(pipeline, space, recorder, opening.table, settings.write.buffer, shared_file != nullptr, profile),
      outbox(opening.table,
             {[this](std::span<const Parcel> parcels) { return pipeline.log(parcels); },
              [this](const Bundle& bundle) {
                  return pipeline.finish_writes(), bundle.parcels(pipeline.journal().file(), opening_.table);
              }},
             std::min(settings.write.buffer / 8, 4 * mebibyte)),
      mail(comm, outbox, opening.table, recipient(), profile),
      timer(settings.sync, Clock::now()),
      scan_tools{profile},
      inherited_steps(opening.reached_steps),
      fence_(opening.epoch),
      passed_fence_(fence_),
      announced_fence_(fence_) {
    coordinator.agree_on([&] {
        buffer_.emplace(settings.write.buffer, aggregators.count());
        add_layouts();
        recorder.learn(opening.written);
        cache.fill_as_it_writes(opening.was_killed);
        std::size_t step_bytes = 0;
        for (const OpenVariable& variable : variables) {
            step_bytes += variable.has_steps
                              ? without_first(variable.shape).cells() * size_of(variable.type) / nodes.ranks
                              : 0;
        }
        if (step_bytes > mebibyte && seat.is_committer()) {  // The first put is then as quick as the others.
            pipeline.write({}, CommitPipeline::Haste::none,
                           [this, step_bytes] { buffer_->prefault(step_bytes); });
        }
    });
    coordinator.while_waiting = [this] { return advance(); };
}

DataPath::~DataPath() {
    coordinator_.while_waiting = [] { return false; };
    pipeline.stop();
}

FileSpace::Additions DataPath::take_additions() {
    FileSpace::Additions additions;
    const bool is_opening = axes_seen_ + variables_seen_ == 0;
    for (; axes_seen_ < variables_.axes().size(); ++axes_seen_) {
        const VariableTable::Axis& axis = variables_.axes()[axes_seen_];
        const auto rows = opening_.rows.find(axis.name);
        const std::size_t shown = axis.counts_steps && is_opening ? opening_.stored_steps
                                  : rows != opening_.rows.end()   ? rows->second.second
                                                                  : 0;
        additions.axes.push_back({axis.name, shown, shown});
    }
    for (; variables_seen_ < variables_.size(); ++variables_seen_) {
        additions.variables.push_back({variables_[variables_seen_], variables_[variables_seen_].axis});
    }
    return additions;
}

StoredVariable DataPath::stored_variable(std::size_t number) const {
    const OpenVariable& variable = variables_[number];
    return {
        variable.name,
        space.form(number),
        layouts_[number].tiling,
        variable.triangle,
        fill_cell_of(variable, opening_.own_fills[number], opening_.format, opening_.table[number].is_late),
        variable.fill == Fill::first || (variable.fill != Fill::none && opening_.format != Format::cdf5),
        variable.fill == Fill::none && opening_.format == Format::cdf5 && opening_.found != Found::new_file};
}

void DataPath::add_layouts() {
    const std::size_t first = layouts_.size();
    for (std::size_t number = first; number < variables_.size(); ++number) {
        const OpenVariable& variable = variables_[number];
        const Storage storage{variable.chunks, variable.has_steps, variable.compressed,
                              stripe_bytes_of(settings_.mpi_hints), variable.axis && !variable.has_steps};
        layouts_.push_back(writing_layout_of(variable.shape, variable.type, storage, nodes_.ranks));
        renew(number);
    }
    join_small_variables(std::span(layouts_).subspan(first),
                         first == 0 ? 0 : layouts_[first - 1].turn.value_or(0) + 1);
}

void DataPath::renew(std::size_t variable) {
    cache.set_variable(variable, stored_variable(variable));
}

void DataPath::define(const Blueprint& blueprint, const Definitions& definitions) {
    space.define(blueprint, take_additions(), definitions);
    coordinator_.agree();
    coordinator_.agree_on([&] {
        pipeline.note_definitions(checkpoint + 1);
        recorder.follow_table();
        add_layouts();
    });
}

void DataPath::put(const Piece& piece) {
    mail.pause(false);
    const OpenVariable& variable = variables_[piece.variable];
    const std::size_t bytes = piece.region.cells() * piece.cell_bytes();
    profile_.counts.puts.add(bytes);
    if (piece.device) {
        profile_.counts.from_device.add(bytes);
    }
    if (variable.record_kind_of(piece) == RecordKind::exact) {
        profile_.counts.scans.add(bytes);
    }
    const bool is_joined = small_puts_.take(piece);
    if (!is_joined || small_puts_.is_full()) {
        small_puts_.flush([&](const Piece& each) { store(each); });
    }
    if (!is_joined) {
        store(piece);
    }
    if (bytes >= bytes_between_exchanges) {  // The next call may be long in coming.
        outbox.close_batches();
    }
    const Clock::time_point now = Clock::now();
    timer.note_unsaved(now, variable.has_steps);
    if (bytes_since_exchange_ >= bytes_between_exchanges / 4 || now >= next_due()) {
        advance();
    }
}

/// Whether it has all of a tile that no rank is known to have put to.
bool DataPath::may_claim(std::size_t variable, const Box& tile, const Region& fragment) const {
    return fragment.is_box() && fragment.box == tile && settings_.write.route == Route::automatic &&
           seat.is_committer() && cells_in(variables_[variable].triangle, tile) == tile.cells() &&
           !recorder.known(variable).may_overlap(tile) && !recorder.own(variable).may_overlap(tile);
}

void DataPath::store(const Piece& piece) {
    const std::size_t number = piece.variable;
    const OpenVariable& variable = variables_[number];
    const Record stamp = recorder.stamp(number);
    if (variable.has_steps && !repeats_steps &&
        (recorder.own(number).holds_as_one(piece.region) ||
         (piece.region.box.start[0] >= inherited_steps &&
          recorder.known(number).holds_as_one(piece.region)))) {
        note_repeated_step();
    }
    const std::size_t team = stats::team_for(piece.memory.bytes, variable.threads);
    for_each_slice(piece, layouts_[number], [&](const Slice& slice, const Box& tile_box) {
        const std::size_t tile = slice.fragment.tile;
        const Piece fragment{number, slice.region(tile_box), slice.memory, piece.type, nullptr, piece.device};
        const int dealt = owner_of(number, tile);
        const bool claims = dealt != comm_.rank() &&
                            (cache.has_claimed(number, tile) || may_claim(number, tile_box, fragment.region));
        const int owner = claims ? comm_.rank() : dealt;
        const bool is_own = owner == comm_.rank();
        const bool is_whole = is_own && fragment.region == Region{tile_box};

        Parcel parcel{stamp, nullptr, slice.fragment.bytes};
        std::byte* const lent = piece.loan ? contiguous(slice.memory) : nullptr;
        // What begins a tile leaves room for what will complete others.
        const std::size_t spare =
            is_whole || (is_own && cache.holds(number, tile)) || !is_own ? 0 : buffer_->capacity() / 4;
        const bool is_written_as_it_lies = is_whole && parcel.bytes > 256 * kibibyte && !variable.compressed;
        const auto take = [&] {
            return is_written_as_it_lies ? buffer_->take(parcel.bytes, 0, cache.address_of(number, tile_box))
                                         : buffer_->take_for(owner, parcel.bytes, spare);
        };
        parcel.values =
            lent != nullptr ? SharedBytes(piece.loan, lent) : room_for(parcel.bytes, take, !is_own);
        if (lent == nullptr) {
            profile_.counts.copies.add(parcel.bytes);
        }
        scan_fragment(variable, fragment,
                      {lent != nullptr ? nullptr : parcel.values.get(), is_written_as_it_lies, team},
                      scan_tools, parcel.record);
        hand_on(std::move(parcel), tile, owner, claims);
    });
    recorder.add(number, piece.region);
}

void DataPath::hand_on(Parcel parcel, std::size_t tile, int owner, bool claims) {
    bytes_since_exchange_ += parcel.bytes + sizeof(Parcel);
    (owner == comm_.rank() ? profile_.counts.own : profile_.counts.exchanged).add(parcel.bytes);
    owner == comm_.rank() ? cache.add(std::move(parcel), tile, claims)
                          : outbox.add(owner, tile, std::move(parcel));
    if (bytes_since_exchange_ >= bytes_between_exchanges) {
        exchange();
        coordinator_.throw_if_failed();
    }
}

void DataPath::put_again(const Record& record, const std::byte* values) {
    mail.pause(false);
    const std::size_t tile = layouts_[record.variable].tiling.tile_of(record.box.start);
    const int owner = owner_of(record.variable, tile);
    Parcel parcel{record, nullptr, record.region().cells() * layouts_[record.variable].cell_bytes()};
    parcel.values = room_for(
        parcel.bytes, [&] { return buffer_->take_for(owner, parcel.bytes, 0); }, owner != comm_.rank());
    std::copy_n(values, parcel.bytes, parcel.values.get());
    hand_on(std::move(parcel), tile, owner, false);
    recorder.add(record.variable, record.region());
}

SharedBytes DataPath::lend(std::size_t bytes) {
    SharedBytes room;
    for (const auto since = Clock::now(); bytes > 0 && bytes < buffer_->capacity() &&
                                          !(room = buffer_->take(bytes, 0)) && make_room(false, since);) {
    }
    return room;
}

void DataPath::send_all(bool wants_saves) {
    small_puts_.flush([&](const Piece& each) { store(each); });
    outbox.close_batches(wants_saves);
}

void DataPath::hang_up(bool is_closed) {
    coordinator_.while_waiting = [] { return false; };
    if (comm_.size() > 1) {
        mail.close(!is_closed);
    }
    syncs.finish();
}

}  // namespace slabio::detail
