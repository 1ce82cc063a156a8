#include "writer/data_path.hpp"

#include <algorithm>
#include <thread>

#include "geometry/triangle.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

using namespace std::chrono_literals;

/// A rank that is ahead waits this long for the others' next message, or less if that has been in vain.
constexpr auto longest_patience = 32ms;
constexpr auto longest_linger = 200ms;
/// A put looks for messages each time that it has copied so much.
constexpr std::size_t bytes_between_exchanges = 128 * kibibyte;
/// So many records take a few MiB.
constexpr std::size_t most_unsaved_records = 32768;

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
      patience_(longest_patience),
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
        variable.fill == Fill::first || (variable.fill != Fill::none && opening_.format != Format::cdf5)};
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

// Putting.

void DataPath::put(const Piece& piece) {
    mail.pause(false);
    const OpenVariable& variable = variables_[piece.variable];
    const std::size_t bytes = piece.region.cells() * piece.cell_bytes();
    profile_.counts.puts.add(bytes);
    if (piece.device) {
        profile_.counts.from_device.add(bytes);
    }
    if (variable.knowledge_of(piece) == Knowledge::exact) {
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
        const auto take = [&] {
            return is_whole && parcel.bytes > 256 * kibibyte && !variable.compressed
                       ? buffer_->take(parcel.bytes, 0, cache.address_of(number, tile_box))
                       : buffer_->take_for(owner, parcel.bytes, spare);
        };
        parcel.values =
            lent != nullptr ? SharedBytes(piece.loan, lent) : room_for(parcel.bytes, take, !is_own);
        if (lent == nullptr) {
            profile_.counts.copies.add(parcel.bytes);
        }
        scan_fragment(variable, fragment,
                      {lent != nullptr ? nullptr : parcel.values.get(),
                       is_whole && parcel.bytes > 256 * kibibyte && !variable.compressed, team},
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

// Room in the buffer.

/// Beyond the buffer only if nothing in it can be freed.
SharedBytes DataPath::room_for(std::size_t bytes, const std::function<SharedBytes()>& take,
                               bool is_for_others) {
    if (cache.is_crowded()) {
        cache.evict();
    }
    for (std::optional<Clock::time_point> since;;) {
        const bool has_outbox_full = is_for_others && outbox.bytes() > buffer_->capacity() / 4;
        if (SharedBytes room = has_outbox_full ? nullptr : take()) {
            return room;
        }
        if (!make_room(has_outbox_full, since ? *since : since.emplace(Clock::now()))) {
            SharedBytes room = buffer_->take(bytes, 0);
            return room ? room : aligned_bytes(bytes);
        }
    }
}

/// One step: it waits for the disk, or for the other ranks, or else evicts. False if there is nothing to wait
/// for or to evict.
bool DataPath::make_room(bool is_for_others, Clock::time_point since) {
    if (exchange()) {
        return true;
    }
    coordinator_.throw_if_failed();
    if (!is_for_others && (!pipeline.has_written(pipeline.writes_queued()) || cache.submit())) {
        pipeline.wait_for_progress(200us);
        return true;
    }
    outbox.close_batches();
    if (others_keep_coming(since)) {
        const auto waiting = profile_.phase(Activity::waiting);
        std::this_thread::yield();
        return true;
    }
    return (!is_for_others && cache.evict()) || outbox.evict() || buffer_->release_blocks();
}

bool DataPath::others_keep_coming(Clock::time_point since) {
    const Clock::time_point now = Clock::now();
    if (comm_.size() == 1 || !pipeline.may_call_mpi() || has_waited_in_vain_ ||
        now - since > longest_linger) {
        return false;
    }
    if (now - std::max(since, last_news_) < patience_) {
        return true;
    }
    patience_ /= 2;
    has_waited_in_vain_ = true;
    return false;
}

bool DataPath::linger(const std::function<bool()>& is_over) {
    const auto waiting = profile_.phase(Activity::waiting);
    has_waited_in_vain_ = false;
    for (const auto since = Clock::now(); !is_over(); std::this_thread::yield()) {
        if ((!advance() && !others_keep_coming(since)) || coordinator_.failure()) {
            return false;
        }
    }
    return true;
}

// Messages.

Mail::Recipient DataPath::recipient() {
    return {[this](const Outbox::Header& header) {
                const bool is_begun = cache.holds(header.variable, header.tile);
                SharedBytes room = cache.is_crowded() ? nullptr
                                                      : buffer_->take(header.value_bytes,
                                                                      is_begun ? 0 : buffer_->capacity() / 4);
                return room || !std::exchange(must_take_, false) ? room : aligned_bytes(header.value_bytes);
            },
            [this](std::vector<Parcel> parcels, const Outbox::Header& header) {
                const Clock::time_point now = Clock::now();
                for (Parcel& parcel : parcels) {
                    const std::size_t variable = parcel.record.variable;
                    timer.note_unsaved(now, variables_[variable].has_steps);
                    const std::size_t tile = layouts_[variable].tiling.tile_of(parcel.record.box.start);
                    cache.add(std::move(parcel), tile);
                }
                if (header.wants_save) {
                    timer.request(now);
                }
            },
            [this](ByteSpan question) { return answer(question); },
            [this](const std::function<void()>& work) {
                coordinator_.attempt([&] {
                    pipeline.rethrow_failure();
                    work();
                });
                return coordinator_.failure();
            }};
}

Bytes DataPath::answer(ByteSpan question) {
    Decoder decoder(question);
    Encoder result;
    const auto kind = static_cast<Question>(decoder.number());
    is_asked_ = is_asked_ || kind == Question::publish;
    if (kind == Question::durable_chunks) {
        // The other tiles of a larger chunk may not have their fill value yet.
        space.enter_early(decode_chunk_runs(decoder),
                          [&](std::size_t variable) { return layouts_[variable].tiling.has_whole_chunks(); });
    }
    while (kind == Question::places && !decoder.done()) {
        const ChunkRun place = space.allocate(decoder.number());
        result.number(place.address);
        result.number(place.serial);
    }
    return result.take();
}

void DataPath::ask_root(const Encoder& question, const std::function<void(ByteSpan)>& take_answer) {
    if (!comm_.is_root()) {
        mail.ask(0, question.bytes(), take_answer);
    } else if (const Bytes result = answer(question.bytes()); take_answer) {
        take_answer(result);
    }
}

void DataPath::place_packed_tiles() {
    const auto packed = cache.take_packed();
    if (packed.empty()) {
        return;
    }
    Encoder question;
    question.number(static_cast<std::uint64_t>(Question::places));
    std::ranges::for_each(packed, [&](const auto& each) { question.number(TileCache::bytes_of(*each)); });
    last_news_ = Clock::now();
    ask_root(question, [this, packed](ByteSpan places) {
        for (Decoder decoder(places); const auto& each : packed) {
            const std::size_t address = decoder.number();
            cache.place(each, address, decoder.number());
        }
    });
}

bool DataPath::exchange() {
    bytes_since_exchange_ = 0;
    if (!pipeline.may_call_mpi()) {
        return false;
    }
    const bool has_news = comm_.size() > 1 && mail.advance();
    if (has_news) {
        last_news_ = Clock::now();
        patience_ = std::exchange(has_waited_in_vain_, false)
                        ? patience_
                        : std::min<Clock::duration>(patience_ + patience_ / 8 + 1us, longest_patience);
    }
    const CommitPipeline::Ticket writes = pipeline.writes_queued();
    // Before the buffer is full, so that the disk works meanwhile.
    if (buffer_->used() > buffer_->capacity() / 2 && pipeline.has_written(writes)) {
        coordinator_.attempt([&] { cache.write_long_runs(); });
    }
    if (cache.is_packing()) {
        coordinator_.attempt([&] { place_packed_tiles(); });
    }
    return has_news || pipeline.writes_queued() > writes;
}

bool DataPath::advance() {
    const bool has_news = exchange();
    if (!pipeline.may_call_mpi() || mail.is_paused()) {
        return has_news;
    }
    coordinator_.attempt([&] {
        const Clock::time_point now = Clock::now();
        for (; !unposted_.empty() && outbox.has_delivered(unposted_.front()); unposted_.pop_front()) {
            syncs.post();
        }
        if (syncs.advance() && mail.taken() > batches_in_saves_) {
            timer.request(now);
        }
        // A batch that finds no room waits as a put would.
        starved_since_ =
            has_news || !mail.is_starved() ? Clock::time_point::max() : std::min(starved_since_, now);
        if (mail.is_starved() && pipeline.has_written(pipeline.writes_queued()) && !cache.submit() &&
            now - std::min(now, starved_since_) > longest_patience) {
            must_take_ = !cache.evict() && !outbox.evict() && !buffer_->release_blocks();
            starved_since_ = must_take_ ? starved_since_ : Clock::time_point::max();
        }
        do_what_is_due(now);
        follow_saves(now);
    });
    return has_news;
}

// Saving.

void DataPath::save(bool is_delivered) {
    send_all();
    const bool is_logged = cache.prepare_to_save();
    is_delivered ? outbox.drop_copies() : outbox.log_all();
    timer.note_save(Clock::now());
    saved_checkpoint = checkpoint;
    batches_in_saves_ = mail.taken();
    if (seat.is_committer() || pipeline.has_unsaved_log()) {
        if (cache.empty()) {
            space.next_commit().announcement.emplace(announced_fence_ = fence_,
                                                     announced_batches_ = mail.taken());
        }
        const CommitPipeline::Ticket commit =
            pipeline.commit(checkpoint, std::exchange(space.next_commit(), {}), is_logged);
        saves_.push_back({commit, mail.taken(), space.take_written()});
    }
}

/// Rank 0 hears of the chunks that are durable, so that other programs can see them before the next
/// collective call.
void DataPath::follow_saves(Clock::time_point now) {
    for (; !saves_.empty() && pipeline.has_committed(saves_.front().commit); saves_.pop_front()) {
        mail.note_saved(saves_.front().batches);
        if (!saves_.front().chunks.empty()) {
            Encoder question;
            question.number(static_cast<std::uint64_t>(Question::durable_chunks));
            encode(question, saves_.front().chunks);
            ask_root(question, {});
        }
    }
    if (now - last_early_patch_ > 1s && space.end_early_patch(checkpoint)) {
        last_early_patch_ = now;
        timer.request(now);
    }
}

std::vector<ChunkRun> DataPath::take_unreported() {
    std::vector<ChunkRun> chunks = space.take_written();
    for (Save& each : saves_) {
        std::ranges::move(std::exchange(each.chunks, {}), std::back_inserter(chunks));
    }
    return chunks;
}

void DataPath::start_syncs(std::size_t count) {
    unposted_.clear();
    syncs.start(comm_, count);
}

void DataPath::do_what_is_due(Clock::time_point now) {
    const bool can_sync = pipeline.may_call_mpi() || !pipeline.has_mpi_transport();
    if (can_sync && now >= timer.due()) {
        save();
    } else if (can_sync && pipeline.written_records() > most_unsaved_records &&
               pipeline.has_committed(pipeline.commits_queued())) {
        pipeline.commit_values(false);
    }
    if (is_asked_ || (holds_back() && now >= next_look_)) {
        answer_requests();
    }
}

void DataPath::tend() {
    const bool may_call_mpi = pipeline.may_call_mpi();
    pipeline.allow_mpi(false);
    coordinator_.attempt([&] { do_what_is_due(Clock::now()); });
    if (coordinator_.failure() && !std::exchange(has_given_up_, true)) {
        pipeline.give_up(*coordinator_.failure());
    }
    pipeline.allow_mpi(may_call_mpi);
}

DataPath::Clock::time_point DataPath::next_due(bool is_for_keeper) const {
    if (coordinator_.failure()) {
        return has_given_up_ ? Clock::time_point::max() : Clock::time_point();
    }
    return std::min(is_for_keeper && pipeline.has_mpi_transport() ? Clock::time_point::max() : timer.due(),
                    holds_back() ? next_look_ : Clock::time_point::max());
}

void DataPath::hang_up(bool is_closed) {
    coordinator_.while_waiting = [] { return false; };
    if (comm_.size() > 1) {
        mail.close(!is_closed);
    }
    syncs.finish();
}

}  // namespace slabio::detail
