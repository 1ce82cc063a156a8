#include "journal/journal_writer.hpp"

#include <algorithm>

#include "journal/overlaps.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// A compaction costs a sync, so there is none for less than this.
constexpr std::size_t least_compacted_bytes = 768 * kibibyte;

/// A sync takes a third of the time if its blocks have been written before. So a journal that has had this
/// many writes each new extent through with zeros.
constexpr std::size_t many_syncs = 4;

/// A record that another rank's may have raced with stays, so that the race is found.
RecordList without_superseded(std::vector<Record> records, const RecordedTable& table) {
    std::ranges::sort(records, std::greater(), &Record::stamp);
    LaterRecords later_epochs;
    LaterRecords later_puts;
    RecordList kept(table);
    for (std::size_t i = 0, epoch_begin = 0; i < records.size(); ++i) {
        for (; records[epoch_begin].epoch > records[i].epoch; ++epoch_begin) {
            later_epochs.add(records[epoch_begin]);
        }
        if (i == epoch_begin || records[i].rank != records[i - 1].rank) {
            later_puts = {};
        }
        if (!later_epochs.supersede(records[i]) && !later_puts.supersede(records[i])) {
            kept.add(records[i]);
            later_puts.add(records[i]);
        }
    }
    return kept;
}

}  // namespace

/// What still counts of a rank's frames.
struct JournalWriter::Survivors {
    struct Undecided {
        std::uint64_t checkpoint;
        RecordList records;
        std::optional<StepCount> steps;
    };

    RecordList records;
    std::optional<StepCount> steps{};
    std::vector<ChunkRun> places{};
    std::set<AppendedRows> appended{};
    bool repeats_steps = false;
    std::vector<Undecided> undecided{};  ///< of checkpoints that may not be complete
    std::vector<Bytes> whole_frames{};   ///< of patches and definitions, end to end for a write each

    void keep_whole(const Frame& frame, std::uint64_t id) {
        if (whole_frames.empty() || whole_frames.back().size() + frame.payload.size() >= part_bytes) {
            whole_frames.emplace_back();
        }
        append_frame(whole_frames.back(), frame.kind, frame.payload, id);
    }
};

JournalWriter::JournalWriter(PosixFile file, std::uint64_t id, RunLayout layout, std::size_t seat,
                             std::size_t rank, const RecordedTable& table)
    : file_(std::move(file)),
      id_(id),
      table_(table),
      extents_{layout, seat},
      rank_(rank),
      mark_{layout.run, rank, layout.committers},
      streams_(table),
      used_{{extents_.take()}} {}

void JournalWriter::append(ByteSpan frame) {
    if (used_.empty() || used_.back().used + frame.size() > used_.back().bytes.length) {
        const auto free = used_.empty() ? free_.begin() : free_.upper_bound(used_.back().bytes.start);
        used_.push_back({free != free_.end() ? Run{free->first, free->second} : extents_.take()});
        if (const Run bytes = used_.back().bytes; free_.erase(bytes.start) == 0 && syncs_ >= many_syncs) {
            file_.write(bytes.start, Bytes(bytes.length));
        }
    }
    Extent& extent = used_.back();
    file_.write(extent.bytes.start + extent.used, frame);
    extent.used += frame.size();
    bytes_ += frame.size();
}

void JournalWriter::add(const RecordList& records, std::uint64_t checkpoint,
                        const std::function<void(EntryWriter&)>& first) {
    if (checkpoint > 0 && std::exchange(streams_->last_checkpoint, checkpoint) > checkpoint) {
        streams_->conditional.emplace(table_);  // Its maps may not count when these do.
    }
    EntryWriter& entries = checkpoint == 0 ? streams_->plain : streams_->conditional.value();
    if (first) {
        first(entries);
    }
    records.pour(entries, [&](ByteSpan part) {
        Bytes frame;
        if (checkpoint == 0) {
            append_frame(frame, FrameKind::records, part, id_);
        } else {
            frame = frame_of(FrameKind::conditional_records, Condition{layout().run, checkpoint}, part, id_);
        }
        append(frame);
    });
}

void JournalWriter::add(std::span<const SharedBundle> bundles, std::uint64_t checkpoint) {
    if (bundles_.size() + bundles.size() > bundles_.capacity()) {
        std::erase_if(bundles_, [](const auto& each) { return each.expired(); });
        bundles_.reserve(2 * (bundles_.size() + bundles.size()));
    }
    Encoder encoder;
    for (const SharedBundle& bundle : bundles) {
        encode(encoder, *bundle);
        bundles_.emplace_back(bundle);
        if (encoder.size() >= entry_bytes_limit || &bundle == &bundles.back()) {
            append(
                frame_of(FrameKind::logged_values, Condition{layout().run, checkpoint}, encoder.take(), id_));
            may_have_waste_ = true;
        }
    }
}

void JournalWriter::add(const JournaledPatch& patch) {
    const Bytes bytes = patch.patch.encode();
    for (std::size_t offset = 0; offset < bytes.size(); offset += part_bytes) {
        append(frame_of(FrameKind::patch,
                        PatchPart{layout().run, patch.number, patch.checkpoint, patch.earlier_steps,
                                  patch.steps, bytes.size(), offset},
                        ByteSpan(bytes).subspan(offset, std::min(part_bytes, bytes.size() - offset)), id_));
    }
    may_have_waste_ = true;
}

void JournalWriter::add(const Definitions& definitions, std::uint64_t checkpoint, std::size_t anchor) {
    write_in_place(file_, layout().identity(), Identity{id_, anchor}, id_);
    for (const Bytes& part : definitions.encode()) {
        append(frame_of(FrameKind::definitions, Condition{layout().run, checkpoint}, part, id_));
    }
}

void JournalWriter::announce_overwrites() {
    stamp(layout().revocation_stamp());
    may_have_waste_ = has_overwritten_ = true;
}

void JournalWriter::write_state(RunState state) {
    state.run = layout().run;
    write_in_place(file_, layout().state(), state, id_);
}

void JournalWriter::tell_of_failed_sync(std::string_view cause) {
    FailedSync note{rank_};
    cause.copy(note.cause.data(), note.cause.size());
    write_in_place(file_, layout().failed_sync(), note, id_);
    file_.sync();
}

void JournalWriter::confirm_no_sync_failed() const {
    if (const auto note = read_in_place<FailedSync>(file_, layout().failed_sync(), id_)) {
        const std::string_view cause(note->cause.data(), note->cause.size());
        fail(ErrorCode::io, "its values may be lost, since rank {} could not sync the file: {}", note->rank,
             cause.substr(0, cause.find('\0')));
    }
}

void JournalWriter::stamp(std::size_t offset) {
    write_in_place(file_, offset, Stamp{rank_, ++stamps_}, id_);
}

std::uint64_t JournalWriter::last_durable_checkpoint() const {
    constexpr std::size_t most_marks_to_read = 256;
    std::uint64_t least = layout().committers <= most_marks_to_read ? mark_.synced : 0;
    for (std::size_t each = 0; each < layout().committers && least > mark_.known_complete; ++each) {
        least = std::min(least, mark_of(each).synced);
    }
    return std::max(least, mark_.known_complete);
}

void JournalWriter::sync() {
    ++syncs_;
    file_.sync();
    if (mark_.synced < mark_.checkpoint) {
        mark_.synced = mark_.checkpoint;
        write_mark();
    }
}

void JournalWriter::for_each_own_frame(const std::function<void(const Frame&)>& visit) const {
    for (const Extent& extent : used_) {
        Extract bytes = file_.from(extent.bytes.start + mark_room);
        bytes.size = extent.used - mark_room;
        for (FrameReader reader(bytes, id_); !reader.done();) {
            const std::optional<Frame> frame = reader.frame();
            if (!frame) {
                fail(ErrorCode::io, "the journal {} does not read back as it was written",
                     file_.path().string());
            }
            visit(*frame);
        }
    }
}

void JournalWriter::for_each_record(const EntryReader::Visit& visit) const {
    EntryReader entries(table_);
    for_each_own_frame([&](const Frame& frame) {
        if (frame.kind == FrameKind::records || frame.kind == FrameKind::conditional_records) {
            entries.read(frame.payload.subspan(frame.kind == FrameKind::records ? 0 : sizeof(Condition)),
                         visit);
        }
    });
}

JournalWriter::Survivors JournalWriter::survivors(std::uint64_t retired) const {
    const std::uint64_t durable = last_durable_checkpoint();
    Survivors found{RecordList(table_)};
    EntryReader entries(table_);
    for_each_own_frame([&](const Frame& frame) {
        Decoder decoder(frame.payload);
        if (frame.kind == FrameKind::definitions ||
            (frame.kind == FrameKind::patch && take_fields<PatchPart>(decoder).number > retired)) {
            found.keep_whole(frame, id_);
        }
        if (frame.kind != FrameKind::records && frame.kind != FrameKind::conditional_records) {
            return;
        }
        const std::uint64_t checkpoint =
            frame.kind == FrameKind::records ? 0 : take_fields<Condition>(decoder).checkpoint;
        auto* const undecided =
            checkpoint > durable
                ? &found.undecided.emplace_back(Survivors::Undecided{checkpoint, RecordList(table_), {}})
                : nullptr;
        const StepCount before = entries.steps();
        entries.read(decoder.rest(), [&](const Record& record) {
            (undecided != nullptr ? undecided->records : found.records).add(record);
        });
        if (entries.steps() != before) {
            (undecided != nullptr ? undecided->steps : found.steps) = entries.steps();
        }
    });
    if (has_overwritten_) {
        found.records = without_superseded(found.records.unpacked(), table_);
    }
    found.places = entries.places().runs();
    found.appended = entries.appended();
    found.repeats_steps = entries.repeats_steps();
    return found;
}

void JournalWriter::compact_if_due(std::uint64_t retired, std::uint64_t definitions) {
    if (!may_have_waste_ || bytes_ < std::max(least_compacted_bytes, 2 * bytes_after_compaction_) ||
        definitions > last_durable_checkpoint()) {
        return;
    }
    const Survivors kept = survivors(retired);
    const std::vector<Extent> old = std::exchange(used_, {});
    streams_.emplace(table_);
    bytes_ = 0;
    add(kept.records, 0, [&](EntryWriter& entries) {
        const auto add_entry = [&](const auto& each) { entries.add(each); };
        std::ranges::for_each(kept.places, add_entry);
        std::ranges::for_each(kept.appended, add_entry);
        entries.add(kept.steps.value_or(StepCount()));
        if (kept.repeats_steps) {
            entries.add(RepeatedSteps());
        }
    });
    for (const Survivors::Undecided& each : kept.undecided) {
        add(each.records, each.checkpoint,
            [&](EntryWriter& entries) { entries.add(each.steps.value_or(StepCount())); });
    }
    std::ranges::for_each(kept.whole_frames, [&](const Bytes& frame) { append(frame); });
    std::vector<SharedBundle> bundles;
    for (const std::weak_ptr<const Bundle>& each : std::exchange(bundles_, {})) {
        if (SharedBundle bundle = each.lock()) {
            bundles.push_back(std::move(bundle));
        }
    }
    add(bundles, 0);
    sync();

    // Should a crash leave some of the old frames, they only say again what the new ones do.
    stamp(layout().compaction_stamp());
    file_.sync();  // for readers on other nodes
    for (const Extent& extent : old) {
        file_.write(extent.bytes.start + mark_room, Bytes(extent.used - mark_room));
        free_.emplace(extent.bytes.start, extent.bytes.length);
    }
    bytes_after_compaction_ = bytes_;
    may_have_waste_ = false;
}

}  // namespace slabio::detail
