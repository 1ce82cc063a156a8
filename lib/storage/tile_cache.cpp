#include "storage/tile_cache.hpp"

#include <algorithm>

#include "geometry/sweep.hpp"
#include "geometry/triangle.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// A write of this much keeps the disk busy.
constexpr std::size_t enough_to_write = 2 * mebibyte - 256 * kibibyte;
constexpr std::size_t most_tiles_a_group = 256;
/// Up to this much is written faster than a thread wakes, and logged faster than a file is synced.
constexpr std::size_t few_bytes = 64 * kibibyte;
/// Runs of this length are written faster than they are logged, read back and written.
constexpr std::size_t short_run_bytes = 32 * kibibyte;
/// And of this length, hardly slower than whole tiles.
constexpr std::size_t long_run_bytes = 512 * kibibyte;

/// About how many of a box's cells the regions have.
std::size_t cells_within(const Box& box, std::span<const Region> regions) {
    std::size_t cells = 0;
    for (const Region& region : regions) {
        cells += region.is_box()             ? intersection(region.box, box).cells()
                 : contains(box, region.box) ? region.cells()
                                             : 0;
    }
    return cells;
}

/// The same for any tile that the regions lie in alike.
std::uint64_t form_of(const Box& tile, std::span<const Region> regions) {
    std::uint64_t sum = checksum(std::as_bytes(std::span(tile.count.data(), tile.count.size())));
    for (const Region& region : regions) {
        const std::array<std::uint64_t, 3> fields{
            offset_in(tile, region.box.start), offset_in(tile, last_cell(region.box)),
            !region.pattern ? 0
            : region.has_runs()
                ? region.pattern->id
                : checksum(std::as_bytes(std::span(region.pattern->stride.data(), tile.count.size())))};
        sum += checksum(std::as_bytes(std::span(fields)));
    }
    return sum;
}

bool overwrites(const TileWork& work) {
    const auto may_overwrite = [&](const Parcel& parcel) {
        return std::ranges::any_of(work.stored,
                                   [&](const Region& each) { return overlap(each.box, parcel.record.box); });
    };
    if (work.stored.empty() || (work.evicted.empty() && std::ranges::none_of(work.parcels, may_overwrite))) {
        return false;
    }
    Mask cells(work.box);
    std::ranges::for_each(work.stored, [&](const Region& each) { cells.add(each); });
    return cells.count() > 0 &&
           (!work.evicted.empty() || std::ranges::any_of(work.parcels, [&](const Parcel& parcel) {
               return cells.add(parcel.record.region()) < parcel.record.region().cells();
           }));
}

}  // namespace

TileCache::TileCache(CommitPipeline& pipeline, FileSpace& space, const Recorder& recorder,
                     const RecordedTable& table, std::size_t buffer_bytes, bool together, Profile& profile)
    : pipeline_(pipeline),
      space_(space),
      recorder_(recorder),
      table_(table),
      profile_(profile),
      buffer_bytes_(buffer_bytes),
      most_parcels_(std::max(buffer_bytes / 32, 2 * mebibyte) / sizeof(Parcel)),
      together_(together) {}

void TileCache::set_variable(std::size_t number, StoredVariable variable) {
    variables_.resize(std::max(variables_.size(), number + 1));
    variables_[number] = std::make_shared<const StoredVariable>(std::move(variable));
}

bool TileCache::has_claimed(std::size_t variable, std::size_t tile) const {
    if ((claiming_ & bit_of(variable)) == 0) {
        return false;
    }
    const auto done = done_.find(variable);
    return holds(variable, tile) ||
           (done != done_.end() && done->second.may_overlap(variables_[variable]->tiling.box(tile)));
}

std::size_t TileCache::address_of(std::size_t variable, const Box& tile) const {
    const StoredForm& form = variables_[variable]->form;
    const std::size_t in_chunk = offset_in(form.chunk_box(tile.start), tile.start) * form.cell_bytes;
    return space_.addresses().find(variable, form.chunk_number(tile.start)).value().address + in_chunk;
}

TileCache::Tile& TileCache::open(const Key& key) {
    if (const auto found = tiles_.find(key); found != tiles_.end()) {
        return found->second;
    }
    const Box box = variables_[key.first]->tiling.box(key.second);
    Tile tile{
        {.variable = variables_[key.first],
         .box = box,
         .kind = fills_ && variables_[key.first]->is_filled ? TileWork::Kind::fill : TileWork::Kind::write,
         .stored = recorder_.known(key.first).regions_over(box)}};
    std::vector<Region>& stored = tile.work.stored;
    tile.follows_others = !stored.empty();
    if (const auto done = done_.find(key.first); done != done_.end()) {
        std::ranges::move(done->second.regions_over(box), std::back_inserter(stored));
    }
    tile.is_fresh = stored.empty();
    const std::size_t wanted = cells_in(tile.work.variable->triangle, box);
    const std::size_t has = cells_within(box, stored);
    tile.lacking_cells = wanted == 0 ? box.cells() : has < wanted ? wanted - has : wanted;
    return tiles_.emplace(key, std::move(tile)).first->second;
}

void TileCache::add(Parcel parcel, std::size_t tile_number, bool claims) {
    const Key key(parcel.record.variable, tile_number);
    Tile& tile = open(key);
    stop_packing(tile);
    claiming_ |= claims ? bit_of(key.first) : 0;
    const Record& record = parcel.record;
    std::vector<Parcel>& parcels = tile.work.parcels;
    if (record.region() == Region{tile.work.box}) {
        // The records of a race stay, so that it is found.
        if (std::ranges::all_of(parcels, [&](const Parcel& each) {
                return each.record.epoch < record.epoch || each.record.rank == record.rank;
            })) {
            parcels_ -= std::exchange(parcels, {}).size();
            tile.logged = tile.bytes = 0;
        }
        tile.is_complete = tile.work.is_covered = true;
    }
    const Triangle triangle = tile.work.variable->triangle;
    tile.lacking_cells -= std::min(
        tile.lacking_cells,
        cells_in(cells_in(triangle, tile.work.box) > 0 ? triangle : Triangle::none, record.region()));
    tile.bytes += parcel.bytes;
    tile.last_use = ++uses_;
    tile.runs = 0;
    parcels.push_back(std::move(parcel));
    ++parcels_;

    if (!tile.is_complete && tile.lacking_cells == 0) {
        check_if_complete(tile);
    }
    if (!tile.is_complete && tile.bytes >= long_run_bytes) {
        grown_.insert(key);
    }
    if (!tile.is_complete || is_blocked(key, tile) ||
        (together_ && !tile.work.variable->form.is_compressed())) {
        return;
    }
    if (is_all_logged_ && !tile.work.variable->form.is_compressed() &&
        (small_bytes_ += tile.bytes + sizeof(Parcel)) <= few_bytes) {
        return;  // see `flush`
    }
    if (overwriting_.contains(key) || overwrites(tile.work)) {
        overwriting_.insert(key);
        if ((overwriting_bytes_ += parcels.back().bytes) >= buffer_bytes_ / 4) {
            submit();
        }
    } else {
        write({key});
    }
}

/// Its parcels have enough cells, but some may have come twice.
void TileCache::check_if_complete(Tile& tile) {
    TileWork& work = tile.work;
    std::vector<Region> regions;
    pipeline_.finish_writes(tile.log_written);
    std::ranges::transform(work.records(pipeline_.journal().file(), table_), std::back_inserter(regions),
                           &Record::region);
    const std::uint64_t form = form_of(work.box, regions);
    if (complete_forms_.contains(form)) {
        tile.is_complete = work.is_covered = true;
        return;
    }
    Mask holes(work.box);
    holes.add({work.box});
    std::ranges::for_each(regions, [&](const Region& each) { holes.remove(each); });
    work.is_covered = holes.count() == 0;
    if (tile.is_fresh) {
        std::ranges::for_each(work.stored, [&](const Region& each) { holes.remove(each); });
    }
    if (constexpr std::size_t most_forms = 4096; work.is_covered && complete_forms_.size() < most_forms) {
        complete_forms_.insert(form);
    }
    const Triangle triangle = work.variable->triangle;
    for (std::size_t row = 0;
         triangle != Triangle::none && cells_in(triangle, work.box) > 0 && row < work.box.count[0]; ++row) {
        const Box wanted = row_in(triangle, work.box, work.box.start[0] + row);
        for (const Box& rest :
             not_covered_by({{work.box.start[0] + row, work.box.start[1]}, {1, work.box.count[1]}},
                            std::span(&wanted, wanted.cells() > 0 ? 1 : 0))) {
            holes.remove({rest});
        }
    }
    tile.lacking_cells = holes.count();
    tile.is_complete = holes.count() == 0 || !tile.is_fresh;
}

std::vector<TileCache::Key> TileCache::keys_where(
    const std::function<bool(const Key&, const Tile&)>& holds) const {
    std::vector<Key> keys;
    for (const auto& [key, tile] : tiles_) {
        if (holds(key, tile)) {
            keys.push_back(key);
        }
    }
    return keys;
}

/// Of a plain tile.
bool TileCache::can_write(const Key& key, const Tile& tile) const {
    return (tile.is_complete || !tile.is_fresh) && !is_blocked(key, tile) &&
           !tile.work.variable->form.is_compressed();
}

std::vector<TileCache::Key> TileCache::writable() const {
    return keys_where([&](const Key& key, const Tile& tile) { return can_write(key, tile); });
}

/// As one bundle. If that is shared, none of the tiles may be evicted later.
void TileCache::log(std::span<Tile* const> tiles) {
    std::vector<Parcel> parcels;
    for (const Tile* tile : tiles) {
        std::ranges::copy(std::span(tile->work.parcels).subspan(tile->logged), std::back_inserter(parcels));
    }
    const SharedBundle bundle = parcels.empty() ? nullptr : pipeline_.log(parcels);
    for (Tile* tile : tiles) {
        if (tile->logged < tile->work.parcels.size()) {
            tile->logged = tile->work.parcels.size();
            tile->copies.push_back(bundle);
            tile->log_written = pipeline_.writes_queued();
            tile->commits_before_log = tile->commits_before_log.value_or(pipeline_.commits_queued());
        }
    }
}

void TileCache::note_done(const Record& record) {
    if (record.epoch == recorder_.epoch()) {
        done_[record.variable].insert_unless_held(record.region());
    }
}

/// Writes what a fresh tile has so far, if its runs are so long on average. It stays open for the rest.
bool TileCache::write_part(const Key& key, Tile& tile, std::size_t run_bytes) {
    TileWork& work = tile.work;
    if (!tile.is_fresh || tile.is_complete || tile.bytes < std::max(2 * few_bytes, run_bytes) ||
        !work.evicted.empty() || work.variable->form.is_compressed()) {
        return false;
    }
    if (tile.runs == 0) {
        Mask cells(work.frame());
        std::ranges::for_each(work.parcels, [&](const Parcel& each) { cells.add(each.record.region()); });
        cells.for_each_run([&](const Run& /*run*/) { ++tile.runs; });
    }
    if (tile.bytes < tile.runs * run_bytes || overwrites(work)) {
        return false;
    }
    pipeline_.finish_writes(tile.log_written);
    TileWork part{work.variable, work.box, TileWork::Kind::part};
    part.parcels = std::exchange(work.parcels, {});
    for (const Parcel& parcel : part.parcels) {
        work.stored.push_back(parcel.record.region());
        note_done(parcel.record);
    }
    work.kind = work.variable->is_filled ? TileWork::Kind::fill : work.kind;
    parcels_ -= part.parcels.size();
    tile.logged = tile.bytes = 0;
    is_all_logged_ = false;
    queue(key, std::move(part), std::exchange(tile.copies, {}));
    return true;
}

/// None of them is blocked, or fresh and incomplete.
void TileCache::write(const std::vector<Key>& keys) {
    bool any_overwrites = false;
    for (const Key& key : keys) {
        if (Tile& tile = tiles_.at(key); !tile.is_packing && overwrites(tile.work)) {
            log(tile);
            any_overwrites = true;
        }
    }
    if (any_overwrites) {
        submit_group();
        pipeline_.commit_values(true);
    }
    for (const Key& key : keys) {
        Tile& tile = tiles_.at(key);
        overwriting_.erase(key);
        if (!tile.work.variable->form.is_compressed()) {
            TileWork work;
            std::vector<SharedBundle> held = close(key, &work);
            queue(key, std::move(work), std::move(held));
        } else if (!std::exchange(tile.is_packing, true)) {
            to_pack_.push_back(key);
            ++packing_tiles_;
        }
    }
}

/// Takes a tile out of the cache, as it is about to be written. Returns the bundles that must outlast its
/// write: those that a commit may name.
std::vector<SharedBundle> TileCache::close(const Key& key, TileWork* taken) {
    Tile tile = std::move(tiles_.extract(key).mapped());
    TileWork& work = tile.work;
    grown_.erase(key);
    parcels_ -= work.parcels.size();
    is_all_logged_ = is_all_logged_ && tile.logged == work.parcels.size() &&
                     work.kind == TileWork::Kind::write && !work.variable->form.is_compressed();
    if (!work.evicted.empty() ||
        work.variable->form.swapped_bytes > 1) {  // It reads the log, or changes what goes there.
        pipeline_.finish_writes(tile.log_written);
    }
    for (const Record& record :
         work.is_covered
             ? std::vector{Record{.variable = key.first, .box = work.box, .epoch = recorder_.epoch()}}
             : work.records(pipeline_.journal().file(), table_)) {
        note_done(record);
    }
    std::vector<SharedBundle> held = std::move(tile.copies);
    if (tile.commits_before_log != pipeline_.commits_queued() || is_all_logged_) {
        held.insert(held.end(), work.evicted.begin(), work.evicted.end());
    }
    if (taken != nullptr) {
        *taken = std::move(work);
    }
    return held;
}

void TileCache::queue(const Key& key, TileWork work, std::vector<SharedBundle> held) {
    const std::size_t chunk = work.variable->form.chunk_number(work.box.start);
    const ChunkRun* room = space_.addresses().run_of(key.first, chunk);
    if (room == nullptr) {
        fail(ErrorCode::internal, "the file has no place for box {} of \"{}\"", to_string(work.box),
             work.variable->name);
    }
    work.place = room->part(chunk);
    if (!work.is_partial()) {
        space_.note_written(*work.place);
    }
    if (!work.stored.empty() && !work.is_covered && !work.is_partial()) {
        pipeline_.catch_up_with_news();
    }
    std::size_t bytes = 0;
    for (const Parcel& parcel : work.parcels) {
        bytes += parcel.bytes;
    }
    group_bytes_ += (work.stored.empty() && work.kind != TileWork::Kind::part) || !work.evicted.empty() ||
                            work.parcels.empty()
                        ? work.bytes().length
                        : bytes;
    const std::size_t address = work.bytes().start;
    group_.push_back({address, std::move(work), *room, std::move(held)});
    if (!is_collecting_ && (group_bytes_ >= enough_to_write || group_.size() == most_tiles_a_group)) {
        submit_group();
    }
}

void TileCache::run(const std::function<void(TileWriter&)>& work) {
    std::unique_ptr<TileWriter> writer;
    if (const std::lock_guard lock(writers_mutex_); !idle_writers_.empty()) {
        writer = std::move(idle_writers_.back());
        idle_writers_.pop_back();
    }
    if (!writer) {
        writer = std::make_unique<TileWriter>(pipeline_.journal().file(), table_, profile_.io);
    }
    work(*writer);
    const std::lock_guard lock(writers_mutex_);
    idle_writers_.push_back(std::move(writer));
}

void TileCache::write_group(std::span<Queued> group, ByteTransport& file, const TileWriter::Write& write) {
    std::ranges::stable_sort(group, {}, [](const Queued& each) { return each.address; });
    std::vector<TileWork> tiles;
    for (Queued& each : group) {
        tiles.push_back(std::move(each.work));
    }
    run([&](TileWriter& writer) {
        const auto records = writer.write(tiles, file, write);
        for (std::size_t i = 0; i < tiles.size(); ++i) {
            if (tiles[i].kind != TileWork::Kind::preview) {
                pipeline_.note_written(records[i], group[i].room, group[i].held);
            }
        }
    });
}

/// The bytes around a tile's that will be written too: all, or those up to the edge of its triangle.
Run TileCache::likely_bytes(const Queued& tile, std::size_t end_of_rooms) {
    const StoredVariable& variable = *tile.work.variable;
    if (variable.triangle == Triangle::none) {
        return {0, end_of_rooms};
    }
    const auto is_wanted = [&](std::size_t chunk) {
        return chunk - tile.room.first < tile.room.count &&
               cells_in(variable.triangle, variable.form.chunk_box(chunk)) > 0;
    };
    std::size_t last = tile.work.place.value().first;
    for (const std::size_t most = last + most_tiles_a_group; last < most && is_wanted(last + 1);) {
        ++last;
    }
    return {tile.address, variable.tiling.has_whole_chunks() && tile.room.stride < INT64_MAX
                              ? tile.room.part(last).end(variable.form.chunk_bytes()) - tile.address
                              : 0};
}

void TileCache::submit_group() {
    if (group_.empty() || is_collecting_) {
        return;
    }
    std::size_t begin = SIZE_MAX;
    std::size_t end = 0;
    for (const Queued& each : group_) {
        begin = std::min(begin, each.address);
        end = std::max(end, each.address + each.work.bytes().length);
    }
    // No more than a few times what all ranks may have written, so that a sparse file stays so.
    const std::size_t ahead = 4 * pipeline_.seat().committers * (submitted_bytes_ += group_bytes_);
    const Run likely = group_bytes_ > few_bytes ? likely_bytes(group_[0], space_.end_of_rooms()) : Run();
    using Haste = CommitPipeline::Haste;
    const bool is_quick = std::exchange(group_bytes_, 0) <= few_bytes;
    pipeline_.write(
        {begin, end - begin},
        pipeline_.uses_mpi() ? Haste::needs_this_thread
        : is_quick           ? Haste::quick
                             : Haste::none,
        [this, &file = pipeline_.transport(), likely, ahead, group = std::exchange(group_, {})]() mutable {
            if (likely.length > 0) {
                file.expect(group[0].address, likely, ahead);
            }
            write_group(group, file,
                        [&](std::size_t address, ByteSpan bytes) { file.write(address, bytes); });
        });
}

bool TileCache::submit() {
    const bool has_work = !group_.empty() || !overwriting_.empty();
    std::vector<Key> keys;
    std::ranges::copy_if(std::exchange(overwriting_, {}), std::back_inserter(keys),
                         [&](const Key& key) { return !is_blocked(key, tiles_.at(key)); });
    overwriting_bytes_ = 0;
    write(keys);
    submit_group();
    return has_work;
}

void TileCache::fill(std::size_t variable, std::size_t tile_number, TileWork::Kind kind) {
    const Key key(variable, tile_number);
    open(key).work.kind = kind;
    write({key});
}

bool TileCache::write_long_runs() {
    const std::size_t before = parcels_;
    for (const Key& key : std::exchange(grown_, {})) {
        write_part(key, tiles_.at(key), long_run_bytes);
    }
    submit_group();
    return parcels_ < before;
}

bool TileCache::evict() {
    std::vector<Key> keys =
        keys_where([](const Key&, const Tile& tile) { return !tile.work.parcels.empty(); });
    std::ranges::sort(keys, {}, [&](const Key& key) { return tiles_.at(key).last_use; });
    std::vector<Key> written;
    std::size_t freed = 0;
    const std::size_t enough_parcels = parcels_ / 8;
    for (std::size_t i = 0, parcels = 0;
         i < keys.size() && (freed <= buffer_bytes_ / 8 || parcels <= enough_parcels); ++i) {
        Tile& tile = tiles_.at(keys[i]);
        freed += tile.bytes;
        parcels += tile.work.parcels.size();
        if (can_write(keys[i], tile)) {
            written.push_back(keys[i]);
            continue;
        }
        if (write_part(keys[i], tile, short_run_bytes)) {
            continue;
        }
        stop_packing(tile);
        log(tile);
        std::ranges::move(std::exchange(tile.copies, {}), std::back_inserter(tile.work.evicted));
        parcels_ -= std::exchange(tile.work.parcels, {}).size();
        tile.logged = tile.bytes = 0;
    }
    write(written);
    submit_group();
    return !keys.empty();
}

bool TileCache::prepare_to_save() {
    write(writable());
    for (auto& [key, tile] : tiles_) {
        if (!write_part(key, tile, short_run_bytes)) {
            log(tile);
        }
    }
    submit();
    small_bytes_ = 0;
    return std::exchange(is_all_logged_, true);
}

void TileCache::flush() {
    std::size_t bytes = 0;
    const auto is_small = [&](const std::vector<Parcel>& parcels) {
        return std::ranges::all_of(
            parcels, [&](const Parcel& each) { return (bytes += each.bytes + sizeof(Parcel)) <= few_bytes; });
    };
    const std::vector<Key> keys = writable();
    if (is_all_logged_ && !together_ &&
        std::ranges::all_of(tiles_, [&](auto& each) { return is_small(each.second.work.parcels); })) {
        std::vector<Tile*> tiles;
        std::ranges::transform(keys, std::back_inserter(tiles),
                               [&](const Key& key) { return &tiles_.at(key); });
        log(tiles);
    }
    write(keys);
    submit_group();
}

void TileCache::write_ended(const std::function<bool(std::size_t, const Box&)>& has_ended) {
    if (!together_) {
        write(keys_where([&](const Key& key, const Tile& tile) {
            return !tile.is_complete && can_write(key, tile) && has_ended(key.first, tile.work.box);
        }));
        submit_group();
    }
}

bool TileCache::preview() {
    write(writable());
    bool shows_all = true;
    for (auto& [key, tile] : tiles_) {
        if (!tile.work.variable->form.is_compressed() && !is_blocked(key, tile) &&
            tile.last_use > previewed_ && !(tile.work.parcels.empty() && tile.work.evicted.empty())) {
            pipeline_.finish_writes(tile.log_written);
            TileWork work = tile.work;
            work.kind = TileWork::Kind::preview;
            queue(key, std::move(work), {});
        }
        shows_all = shows_all && (tile.work.variable->form.is_compressed() || !is_blocked(key, tile));
    }
    previewed_ = uses_;
    submit_group();
    return shows_all;
}

void TileCache::end_epoch(const std::function<bool(std::size_t, std::size_t)>& is_dealt_here) {
    std::vector<Key> leaving;
    for (auto& [key, tile] : tiles_) {
        // Only a rank that had all of the tile can have put the cells that never came.
        if (tile.is_fresh && !tile.is_complete &&
            recorder_.known(key.first).holes_in({tile.work.box}).empty()) {
            tile.work.stored = {{tile.work.box}};
            tile.follows_others = true;
        }
        tile.is_fresh = false;
        if (!is_dealt_here(key.first, key.second)) {
            leaving.push_back(key);
        }
    }
    write(leaving);
    submit_group();
}

TileCache::Variables TileCache::unpublished() const {
    return claiming_ | (pipeline_.has_published(last_claimed_write_) ? 0 : claimed_);
}

void TileCache::begin_epoch() {
    done_.clear();
    claimed_ = unpublished();
    last_claimed_write_ = std::exchange(claiming_, 0) != 0 ? pipeline_.writes_queued() : last_claimed_write_;
}

bool TileCache::has_blocked() const {
    return std::ranges::any_of(tiles_, [&](const auto& each) { return is_blocked(each.first, each.second); });
}

// A write that fails inside MPI-IO's collective call can hang the other ranks, so the room is reserved first.
void TileCache::write_together(MpiFile& file, Coordinator& coordinator) {
    constexpr Flags has_more = first_free_flag;
    coordinator.attempt([&] {
        submit_group();
        is_collecting_ = true;
        flush();
        pipeline_.finish_writes();
        pipeline_.finish_commits();
    });
    is_collecting_ = false;
    group_bytes_ = 0;
    std::vector<Queued> all = std::exchange(group_, {});
    for (std::span rest(all); has(coordinator.agree(flag_if(!rest.empty(), has_more)), has_more);) {
        const auto writing = profile_.phase(Activity::writing);
        std::size_t count = 0;
        for (std::size_t bytes = 0; count < rest.size() && bytes < tile_bytes_limit; ++count) {
            bytes += rest[count].work.bytes().length;
        }
        std::map<std::size_t, Bytes> parts;
        std::vector<MpiFile::Stretch> stretches;
        coordinator.attempt([&] {
            pipeline_.confirm_lease();
            write_group(rest.first(count), pipeline_.transport(), [&](std::size_t address, ByteSpan bytes) {
                pipeline_.posix().reserve(address, bytes.size());
                parts[address].assign(bytes.begin(), bytes.end());
            });
            for (const auto& [address, bytes] : parts) {
                stretches.push_back({address, bytes});
            }
        });
        coordinator.insist([&] { at("cannot write", [&] { file.write_together(stretches); }); });
        rest = rest.subspan(count);
    }
    const auto syncing = profile_.phase(Activity::sync);
    coordinator.insist([&] { profile_.io.syncs += file.sync() ? 1 : 0; });
    coordinator.agree();
}

}  // namespace slabio::detail
