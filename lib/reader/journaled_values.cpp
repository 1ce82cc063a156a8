#include "reader/journaled_values.hpp"

#include <algorithm>

#include "geometry/tile_buffer.hpp"
#include "geometry/tiling.hpp"
#include "support/status.hpp"

namespace slabio::detail {

void JournaledValues::shelve(Logged logged) {
    Shelf& shelf = shelves_[logged.record.variable];
    shelf.boxes.insert(logged.record.box);
    shelf.parcels.push_back(std::move(logged));
}

void JournaledValues::add(std::vector<Bundle> bundles) {
    bundles_ = std::move(bundles);
    for (std::size_t bundle = 0; bundle < bundles_.size(); ++bundle) {
        try_to([&] {
            const bool can_be_whole = bundles_[bundle].bytes() <= journal_->size();
            for (std::size_t number = 0; Record & record : can_be_whole
                                                               ? bundles_[bundle].records(*journal_, table_)
                                                               : std::vector<Record>()) {
                shelve({std::move(record), bundle, number++});
            }
        });
    }
}

void JournaledValues::note_written(const Record& record) {
    if (const auto shelf = shelves_.find(record.variable); shelf != shelves_.end()) {
        for (const std::size_t number : shelf->second.boxes.find(record.box)) {
            Logged& logged = shelf->second.parcels[number];
            logged.counts = logged.counts && !(logged.record.stamp() == record.stamp() &&
                                               logged.record.region() == record.region());
        }
    }
}

const Parcel& JournaledValues::parcel_of(const Logged& logged) {
    if (loaded_ != logged.bundle) {
        parcels_ = bundles_[logged.bundle].parcels(*journal_, table_);
        loaded_ = logged.bundle;
    }
    return parcels_.at(logged.number);
}

std::vector<Record> JournaledValues::check() {
    std::vector<Logged*> all;
    for (auto& [variable, shelf] : shelves_) {
        for (Logged& logged : shelf.parcels) {
            all.insert(all.end(), logged.counts ? 1 : 0, &logged);
        }
    }
    std::ranges::stable_sort(all, {}, &Logged::bundle);
    std::vector<Record> records;
    for (std::size_t torn = SIZE_MAX; Logged * logged : all) {
        Status status;
        status.insist([&] {
            logged->counts = logged->bundle != torn && parcel_of(*logged).record.box == logged->record.box;
        });
        torn = status.failure() ? logged->bundle : torn;
        logged->counts = logged->counts && !status.failure();
        records.insert(records.end(), logged->counts ? 1 : 0, logged->record);
    }
    return records;
}

JournaledValues::Logged* JournaledValues::find(const Record& record) {
    const auto shelf = shelves_.find(record.variable);
    for (const std::size_t number :
         shelf != shelves_.end() ? shelf->second.boxes.find(record.box) : std::vector<std::size_t>()) {
        if (Logged& logged = shelf->second.parcels[number]; logged.counts &&
                                                            logged.record.stamp() == record.stamp() &&
                                                            contains(logged.record.box, record.box)) {
            return &logged;
        }
    }
    return nullptr;
}

bool JournaledValues::keep(const Record& record) {
    Logged* logged = find(record);
    if (logged != nullptr) {
        logged->kept.push_back(record.region());
    }
    return logged != nullptr;
}

void JournaledValues::encode(Encoder& encoder) const {
    pack_into(encoder, places_.runs(), rows_in_file_);
    encoder.number(bundles_.size());
    std::ranges::for_each(bundles_, [&](const Bundle& bundle) { detail::encode(encoder, bundle); });
    EntryWriter entries(table_);
    for (const auto& [variable, shelf] : shelves_) {
        for (const Logged& logged : shelf.parcels) {
            for (const Region& region : logged.kept) {  // Its stamp tells where it is.
                entries.add(Record{.variable = variable,
                                   .box = region.box,
                                   .epoch = logged.bundle,
                                   .sequence = logged.number,
                                   .pattern = region.pattern});
            }
        }
    }
    encoder.blob(entries.take());
}

JournaledValues JournaledValues::decode(Decoder& decoder, std::shared_ptr<PosixFile> journal,
                                        RecordedTable table) {
    JournaledValues values(std::move(journal), std::move(table));
    std::ranges::for_each(unpack<ChunkRuns>(decoder), [&](const ChunkRun& run) { values.add_place(run); });
    unpack_into(decoder, values.rows_in_file_);
    for (std::size_t left = decoder.number(); left > 0; --left) {
        values.bundles_.push_back(decode_bundle(decoder));
    }
    EntryReader(values.table_).read(decoder.blob(), [&](const Record& record) {
        values.shelve({record, record.epoch, record.sequence, true, {record.region()}});
    });
    return values;
}

bool JournaledValues::concerns(std::size_t variable, const Box& box) const {
    const auto rows = rows_in_file_.find(variable);
    const auto shelf = shelves_.find(variable);
    return (rows != rows_in_file_.end() && end_of(box, 0) > rows->second) || places_.has_any(variable) ||
           (shelf != shelves_.end() && shelf->second.boxes.overlaps(box));
}

void JournaledValues::read(SteadyFile& file, std::size_t number, const AnyVariable& variable, const Box& box,
                           std::byte* values) {
    const StoredForm form = file.form(variable);
    const Cells cells{values, box, form.cell_bytes};
    const auto rows = rows_in_file_.find(number);
    Scratch scratch;
    Tiling(variable.shape, form.chunk, form.chunk.cells())
        .for_each_fragment(box, [&](std::size_t chunk, const Box& /*all*/, Box part) {
            if (const std::optional<ChunkRun> place = places_.find(number, chunk)) {
                chunks_.read(
                    [&](std::size_t address, std::span<std::byte> bytes) { file.read_bytes(address, bytes); },
                    form, *place, part, cells);
                return;
            }
            if (rows != rows_in_file_.end()) {
                part.count[0] =
                    std::min(end_of(part, 0), std::max(rows->second, part.start[0])) - part.start[0];
            }
            if (part.cells() > 0) {
                std::byte* room = scratch.get(part.cells() * form.cell_bytes);
                file.read(variable, part, room);
                copy_cells({room, part, form.cell_bytes}, cells, part);
            }
        });
    const auto shelf = shelves_.find(number);
    std::vector<std::size_t> found =
        shelf != shelves_.end() ? shelf->second.boxes.find(box) : std::vector<std::size_t>();
    std::ranges::sort(found);
    for (const std::size_t each : found) {
        const Logged& logged = shelf->second.parcels[each];
        std::ranges::for_each(logged.kept,
                              [&](const Region& region) { lay_over(parcel_of(logged), region, cells); });
    }
}

void JournaledValues::for_each_parcel(const IndexBuilder& index,
                                      const std::function<void(const Record&, const std::byte*)>& visit) {
    std::vector<std::pair<const Logged*, Record>> all;
    if (!shelves_.empty()) {
        index.for_each([&](const Record& record) {
            if (const Logged* logged = find(record)) {
                all.emplace_back(logged, record);
            }
        });
    }
    std::ranges::stable_sort(all, {}, [](const auto& each) { return each.first->bundle; });
    Scratch spread;
    Scratch packed;
    for (const auto& [logged, record] : all) {
        const std::size_t cell_bytes = size_of(table_[record.variable].type);
        const Cells cells{spread.get(record.box.cells() * cell_bytes), record.box, cell_bytes};
        lay_over(parcel_of(*logged), record.region(), cells);
        gather_from_tile(cells, record.region(), packed.get(record.region().cells() * cell_bytes));
        visit(record, packed.get(0));
    }
}

}  // namespace slabio::detail
