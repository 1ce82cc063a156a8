#include "progress/journal_writer.hpp"

#include <algorithm>

#include "progress/overlaps.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// A compaction costs a sync, so there is none for less than this.
constexpr std::size_t least_compacted_bytes = 256 * kibibyte;

/// Only a revocation is sure to count for as long as what it covers does.
RecordList without_revoked(std::vector<Record> records, const RecordedTable& table) {
    std::ranges::sort(records, std::greater(),
                      [](const Record& each) { return std::tuple(each.epoch, each.rank, each.sequence); });
    LaterRecords revocations;
    RecordList kept(table);
    for (const Record& record : records) {
        if (revocations.supersede(record)) {
            continue;
        }
        kept.add(record);
        if (record.knowledge == Knowledge::revoked) {
            revocations.add(record);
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
    std::vector<Undecided> undecided{};  ///< of checkpoints that may not be complete
    std::vector<Bytes> whole_frames{};   ///< of patches and definitions, end to end for a write each

    void keep_whole(const Frame& frame, std::uint64_t id) {
        if (whole_frames.empty() || whole_frames.back().size() + frame.payload.size() >= part_bytes) {
            whole_frames.emplace_back();
        }
        append_frame(whole_frames.back(), frame.kind, frame.payload, id);
    }
};

JournalWriter::JournalWriter(PosixFile file, std::uint64_t id, RunLayout layout, Committers committers,
                             std::size_t rank, const RecordedTable& table)
    : file_(std::move(file)),
      id_(id),
      layout_(layout),
      committers_(std::move(committers)),
      table_(table),
      mark_{layout.run, rank, committers_.count},
      streams_(table) {}

void JournalWriter::append(ByteSpan frame) {
    if (extents_.empty() || extents_.back().used + frame.size() > extent_bytes) {
        const auto free =
            extents_.empty() ? free_extents_.begin() : free_extents_.upper_bound(extents_.back().number);
        extents_.push_back(
            {free != free_extents_.end() ? free_extents_.extract(free).value() : extents_taken_++});
    }
    Extent& extent = extents_.back();
    file_.write(layout_.extent(mark_.rank, extent.number) + extent.used, frame);
    extent.used += frame.size();
    bytes_ += frame.size();
}

void JournalWriter::add(const RecordList& records, std::optional<StepCount> steps, std::uint64_t checkpoint) {
    EntryWriter& entries = checkpoint == 0 ? streams_->plain : streams_->conditional;
    if (steps) {
        entries.add(*steps);
    }
    records.pour(entries, [&](ByteSpan part) {
        Bytes frame;
        if (checkpoint == 0) {
            append_frame(frame, FrameKind::records, part, id_);
        } else {
            frame = frame_of(FrameKind::conditional_records, Condition{layout_.run, checkpoint}, part, id_);
        }
        append(frame);
    });
}

void JournalWriter::add(const JournaledPatch& patch) {
    const Bytes bytes = patch.patch.encode();
    for (std::size_t offset = 0; offset < bytes.size(); offset += part_bytes) {
        append(frame_of(FrameKind::patch,
                        PatchPart{layout_.run, patch.number, patch.checkpoint, patch.earlier_steps,
                                  patch.steps, bytes.size(), offset},
                        ByteSpan(bytes).subspan(offset, std::min(part_bytes, bytes.size() - offset)), id_));
    }
    may_have_waste_ = true;
}

void JournalWriter::add(const Definitions& definitions, std::uint64_t checkpoint, std::size_t anchor) {
    write_in_place(file_, layout_.identity(), Identity{id_, anchor}, id_);
    for (const Bytes& part : definitions.encode()) {
        append(frame_of(FrameKind::definitions, Condition{layout_.run, checkpoint}, part, id_));
    }
}

void JournalWriter::add_revocations(const RecordList& records) {
    add(records);
    stamp(layout_.revocation_stamp());
    may_have_waste_ = true;
}

void JournalWriter::write_state(RunState state) {
    state.run = layout_.run;
    write_in_place(file_, layout_.state(), state, id_);
}

void JournalWriter::tell_of_failed_sync(std::string_view cause) {
    FailedSync note{mark_.rank};
    cause.copy(note.cause.data(), note.cause.size());
    write_in_place(file_, layout_.failed_sync(), note, id_);
    file_.sync();
}

void JournalWriter::confirm_no_sync_failed() const {
    if (const auto note = read_in_place<FailedSync>(file_, layout_.failed_sync(), id_)) {
        const std::string_view cause(note->cause.data(), note->cause.size());
        fail(ErrorCode::io, "its values may be lost, since rank {} could not sync the file: {}", note->rank,
             cause.substr(0, cause.find('\0')));
    }
}

void JournalWriter::stamp(std::size_t offset) {
    write_in_place(file_, offset, Stamp{mark_.rank, ++stamps_}, id_);
}

std::uint64_t JournalWriter::last_durable_checkpoint() const {
    constexpr std::size_t most_marks_to_read = 256;
    std::uint64_t least = committers() <= most_marks_to_read ? mark_.synced : 0;
    for (std::size_t each = 0; each < committers() && least > mark_.known_complete; ++each) {
        least = std::min(least, mark_of(each).synced);
    }
    return std::max(least, mark_.known_complete);
}

void JournalWriter::sync() {
    file_.sync();
    if (mark_.synced < mark_.checkpoint) {
        mark_.synced = mark_.checkpoint;
        write_mark();
    }
}

void JournalWriter::for_each_own_frame(const std::function<void(const Frame&)>& visit) const {
    for (const Extent& extent : extents_) {
        Extract bytes = file_.from(layout_.extent(mark_.rank, extent.number) + mark_room);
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

JournalWriter::Survivors JournalWriter::survivors(std::uint64_t retired) const {
    const std::uint64_t durable = last_durable_checkpoint();
    Survivors found{RecordList(table_)};
    bool has_revocations = false;
    EntryReader entries(table_);
    for_each_own_frame([&](const Frame& frame) {
        Decoder decoder(frame.payload);
        if (frame.kind == FrameKind::patch || frame.kind == FrameKind::definitions) {
            if (frame.kind == FrameKind::definitions || take_fields<PatchPart>(decoder).number > retired) {
                found.keep_whole(frame, id_);
            }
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
            has_revocations = has_revocations || record.knowledge == Knowledge::revoked;
        });
        if (entries.steps() != before) {
            (undecided != nullptr ? undecided->steps : found.steps) = entries.steps();
        }
    });
    if (has_revocations) {
        found.records = without_revoked(found.records.unpacked(), table_);
    }
    return found;
}

void JournalWriter::compact_if_due(std::uint64_t retired) {
    if (!may_have_waste_ || bytes_ < std::max(least_compacted_bytes, 2 * bytes_after_compaction_)) {
        return;
    }
    const Survivors kept = survivors(retired);
    const std::vector<Extent> old = std::exchange(extents_, {});
    streams_.emplace(table_);
    bytes_ = 0;
    add(kept.records, kept.steps);
    for (const auto& [checkpoint, records, steps] : kept.undecided) {
        add(records, steps, checkpoint);
    }
    std::ranges::for_each(kept.whole_frames, [&](const Bytes& frame) { append(frame); });
    sync();

    // Should a crash leave some of the old frames, they only say again what the new ones do.
    stamp(layout_.compaction_stamp());
    file_.sync();  // for readers on other nodes
    for (const Extent& extent : old) {
        file_.write(layout_.extent(mark_.rank, extent.number) + mark_room, Bytes(extent.used - mark_room));
        free_extents_.insert(extent.number);
    }
    bytes_after_compaction_ = bytes_;
    may_have_waste_ = false;
}

}  // namespace slabio::detail
