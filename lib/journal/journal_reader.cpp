#include "journal/journal_reader.hpp"

#include "journal/definitions.hpp"

#include <algorithm>
#include <map>

namespace slabio::detail {
namespace {

/// One run's frames, but for its records.
struct RunFrames {
    struct PatchParts {
        PatchPart head{};
        std::map<std::uint64_t, Bytes> parts;

        /// Nothing unless it is whole.
        [[nodiscard]] std::optional<Bytes> joined() const {
            Bytes bytes;
            for (const auto& [offset, part] : parts) {
                bytes.insert(bytes.end(), part.begin(), offset == bytes.size() ? part.end() : part.begin());
            }
            return bytes.size() == head.total_bytes ? std::optional(std::move(bytes)) : std::nullopt;
        }
    };

    RunState state;
    std::map<std::uint64_t, Mark> marks;
    std::map<std::uint64_t, PatchParts> patches;
    std::map<std::uint64_t, Definitions> definitions;  ///< by checkpoint
    Stamp revocations;
    Stamp compactions;
};

/// A mark is written once its rank's values are durable, so all of them vouch for a checkpoint's values. If
/// one is damaged, the others still tell what was known before.
std::uint64_t last_marked_checkpoint(const std::map<std::uint64_t, Mark>& marks) {
    std::uint64_t least = !marks.empty() && marks.size() == marks.begin()->second.committers ? UINT64_MAX : 0;
    std::uint64_t known = 0;
    for (const auto& [rank, mark] : marks) {
        least = std::min(least, mark.checkpoint);
        known = std::max(known, mark.known_complete);
    }
    return std::max(least, known);
}

JournalContents::Run outcome_of(std::uint64_t run, const RunFrames& frames) {
    JournalContents::Run outcome{frames.state, frames.state.checkpoint, frames.revocations,
                                 frames.compactions};
    outcome.state.run = run;
    if (frames.state.has_ended != 0) {
        return outcome;
    }
    outcome.complete = last_marked_checkpoint(frames.marks);
    const Mark root = frames.marks.contains(0) ? frames.marks.at(0) : Mark{.patches = UINT64_MAX};
    std::uint64_t previous_checkpoint = frames.state.checkpoint;
    for (std::uint64_t number = frames.state.retired + 1; number <= root.patches; ++number) {
        const auto found = frames.patches.find(number);
        const auto bytes = found != frames.patches.end() ? found->second.joined() : std::nullopt;
        if (!bytes && frames.marks.contains(0)) {
            // The last checkpoint's patches share a sync with the mark, and may not have arrived. Others are
            // damaged.
            const std::uint64_t spoilt =
                number > root.earlier_patches ? root.checkpoint - root.skipped : previous_checkpoint;
            outcome.complete = std::min(outcome.complete, std::max<std::uint64_t>(spoilt, 1) - 1);
        }
        if (!bytes) {
            break;
        }
        const PatchPart& head = found->second.head;
        outcome.patches.push_back(
            {head.earlier_steps, head.steps, {}, number, previous_checkpoint = head.checkpoint});
        outcome.patches.back().patch.merge(*bytes);
    }
    std::erase_if(outcome.patches,
                  [&](const JournaledPatch& each) { return each.checkpoint > outcome.complete; });
    return outcome;
}

class JournalScan {
public:
    explicit JournalScan(Ledger ledger) : contents_{std::move(ledger)} {}

    void add(const Frame& frame, std::size_t offset) {
        Decoder decoder(frame.payload);
        if (frame.kind == FrameKind::records || frame.kind == FrameKind::conditional_records) {
            conditions_.push_back(frame.kind == FrameKind::records ? Condition()
                                                                   : take_fields<Condition>(decoder));
            const ByteSpan part = decoder.rest();
            contents_.ledger.parts.add(Bytes(part.begin(), part.end()));
        } else if (frame.kind == FrameKind::logged_values) {
            for (const auto condition = take_fields<Condition>(decoder); !decoder.done();) {
                bundles_.emplace_back(condition, decode_bundle(decoder));
            }
        } else if (frame.kind == FrameKind::definitions) {
            const auto condition = take_fields<Condition>(decoder);
            runs_[condition.run].definitions[condition.checkpoint].merge(decoder.rest());
        } else if (frame.kind == FrameKind::patch) {
            const auto head = take_fields<PatchPart>(decoder);
            if (RunFrames& run = runs_[head.run];
                head.number > run.state.retired && run.state.has_ended == 0) {
                const ByteSpan part = decoder.rest();
                run.patches[head.number].head = head;
                run.patches[head.number].parts[head.offset].assign(part.begin(), part.end());
            }
        } else if (frame.kind == FrameKind::mark) {
            const auto mark = take_fields<Mark>(decoder);
            runs_[mark.run].marks[mark.rank] = mark;
        } else if (frame.kind == FrameKind::run_state) {
            const auto state = take_fields<RunState>(decoder);
            runs_[state.run].state = state;
            contents_.declared_end = std::max<std::size_t>(contents_.declared_end, state.end);
        } else if (frame.kind == FrameKind::stamp) {
            const RunLayout layout{offset - offset % extent_bytes};
            RunFrames& run = runs_[layout.run];
            (offset == layout.revocation_stamp() ? run.revocations : run.compactions) =
                take_fields<Stamp>(decoder);
        }
    }

    void note_garbage() { contents_.dropped_bytes = true; }

    JournalContents finish(std::size_t journal_bytes) && {
        std::map<std::uint64_t, std::uint64_t> complete;
        for (const auto& [run, frames] : runs_) {
            complete[run] = contents_.last_run.emplace(outcome_of(run, frames)).complete;
            for (const auto& [checkpoint, definitions] : frames.definitions) {
                if (checkpoint <= complete[run]) {
                    definitions.add_to(contents_.ledger.table);
                    contents_.ledger.late.insert(definitions.late.begin(), definitions.late.end());
                }
            }
        }
        contents_.ledger.parts.keep_only(
            [&](std::size_t i) { return conditions_[i].checkpoint <= complete[conditions_[i].run]; });
        for (auto& [condition, bundle] : bundles_) {
            contents_.dropped_bytes =
                contents_.dropped_bytes || std::ranges::any_of(bundle.stretches, [&](const Run& each) {
                    return each.start + each.length > journal_bytes;
                });
            if (condition.checkpoint <= complete[condition.run]) {
                contents_.bundles.push_back(std::move(bundle));
            }
        }
        return std::move(contents_);
    }

private:
    JournalContents contents_;
    std::vector<Condition> conditions_;  ///< of each part
    std::vector<std::pair<Condition, Bundle>> bundles_;
    std::map<std::uint64_t, RunFrames> runs_;
};

/// `grow` brings the size of the bytes up to date.
std::optional<JournalContents> scan(const Extract& bytes, std::uint64_t id, const SkipHoles& skip_holes,
                                    const std::function<void()>& grow, const MakeScratch& make_scratch) {
    FrameReader reader(bytes, id);
    auto ledger = reader.leading_table(make_scratch);
    if (!ledger) {
        return std::nullopt;
    }
    JournalScan found(std::move(*ledger));
    while (!reader.done() || (grow(), !reader.done())) {
        const std::size_t offset = reader.offset();
        if (const auto next = reader.frame(); next && next->kind == FrameKind::value_extent) {
            reader.skip_to(offset + std::min<std::size_t>(Decoder(next->payload).fixed(), long_extent_bytes));
        } else if (next) {
            found.add(*next, offset);
        } else if (!reader.skip_word()) {
            found.note_garbage();
        } else if (reader.offset() % page_bytes == 0) {
            reader.skip_to(skip_holes(reader.offset()));
        }
    }
    return std::move(found).finish(bytes.size);
}

// A rank writes its frames before the mark or stamp that depends on them, and those lie before the frames in
// the journal. So a scan that sees a mark sees its frames too, if it never goes by an earlier size or hole.
std::optional<JournalContents> scan_once(const PosixFile& journal, std::uint64_t id,
                                         const MakeScratch& make_scratch) {
    Extract bytes = journal.from(0);
    std::pair<std::size_t, std::size_t> data;
    const auto skip_holes = [&](std::size_t offset) {
        if (offset >= data.second) {
            data = journal.next_data(offset).value_or(std::pair(bytes.size, bytes.size));
        }
        return std::max(offset, std::min(data.first, bytes.size));
    };
    return scan(
        bytes, id, skip_holes, [&] { bytes.size = std::max(bytes.size, journal.size()); }, make_scratch);
}

}  // namespace

bool JournalContents::Run::ends_in_hidden_patch(std::size_t recorded_steps) const {
    return !patches.empty() && patches.back().checkpoint == complete && patches.back().number > state.begun &&
           patches.back().steps > patches.back().earlier_steps &&
           recorded_steps <= patches.back().earlier_steps;
}

std::optional<Identity> identity_of(const PosixFile& journal) {
    constexpr std::size_t id_in_frame = 17;
    for (RunLayout layout; layout.identity() < journal.size(); layout.run += extent_bytes) {
        std::uint64_t id = 0;
        journal.read_or_zeros(layout.identity() + id_in_frame, std::as_writable_bytes(std::span(&id, 1)));
        if (const auto identity = read_in_place<Identity>(journal, layout.identity(), id)) {
            return identity;
        }
    }
    return std::nullopt;
}

std::optional<JournalContents> scan_journal(const Extract& bytes, std::uint64_t id,
                                            const SkipHoles& skip_holes) {
    return scan(bytes, id, skip_holes, [] {}, {});
}

std::optional<JournalContents> read_journal(const PosixFile& journal, std::uint64_t id,
                                            const MakeScratch& make_scratch) {
    constexpr int looks_at_garbage = 3;  // which may be a frame that is just being written
    for (int looks = 1;; ++looks) {
        std::optional<JournalContents> contents = scan_once(journal, id, make_scratch);
        if (!contents || !contents->last_run) {
            return contents;
        }
        const JournalContents::Run& run = *contents->last_run;
        const auto compactions =
            read_in_place<Stamp>(journal, RunLayout{run.state.run}.compaction_stamp(), id);
        if (compactions.value_or(Stamp()) == run.compactions &&
            (!contents->dropped_bytes || looks >= looks_at_garbage)) {
            return contents;
        }
    }
}

}  // namespace slabio::detail
