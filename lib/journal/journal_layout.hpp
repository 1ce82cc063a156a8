#pragma once

// The journal is the write-ahead log of an open file (docs/format.md). It starts as an index of what earlier
// runs wrote. Each run then adds a header, and extents that are dealt to its ranks in turn: appending is not
// atomic on NFS, so each rank has extents of its own.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>

#include "formats/patch.hpp"
#include "journal/frames.hpp"

namespace slabio::detail {

std::filesystem::path journal_path(const std::filesystem::path& file);

inline constexpr std::size_t extent_bytes = frame_limit;
/// Of a committer, after its first.
inline constexpr std::size_t long_extent_bytes = 16 * extent_bytes;
/// Each extent starts with this much room, where a committer's first one has its mark.
inline constexpr std::size_t mark_room = 512;
/// What a frame takes beside a part of entries or of a patch is less than this.
inline constexpr std::size_t frame_overhead = 128;
static_assert(mark_room + frame_overhead + part_bytes + entry_bytes_limit <= extent_bytes);

// Flags on the journal (`PosixFile::set_flag`).

/// A reader would like the metadata to hold still. A writer never waits long for it.
inline constexpr std::uint64_t pause_flag = INT64_MAX - 2;
/// A writer has the kernel's lock. The clients of a machine that serves the folder over NFS see only this.
inline constexpr std::uint64_t local_writer_flag = INT64_MAX - 4;

/// Where one run's things are. A run is known by the offset of its header.
struct RunLayout {
    std::size_t run = 0;
    std::size_t ranks = 1;
    std::size_t committers = 1;

    // Each in a page of its own, since different nodes write them.
    [[nodiscard]] std::size_t state() const { return run; }
    /// Changes before recorded cells are overwritten.
    [[nodiscard]] std::size_t revocation_stamp() const { return run + page_bytes; }
    /// Changes before frames are erased.
    [[nodiscard]] std::size_t compaction_stamp() const { return run + 2 * page_bytes; }
    [[nodiscard]] std::size_t identity() const { return run + 3 * page_bytes; }
    [[nodiscard]] std::size_t failed_sync() const { return run + 4 * page_bytes; }

    /// Changes when a rank wants to read what the others hold back.
    [[nodiscard]] std::size_t request() const { return run + 5 * page_bytes; }

    /// The bytes of a rank's extent. The ranks have *seats*: a committer's is its number, and any other's is
    /// its rank beyond those. The committers' first extents lie together, so that the others' leave no hole
    /// in a short journal.
    [[nodiscard]] Run extent(std::size_t seat, std::size_t number) const {
        const std::size_t rounds = run + (1 + committers) * extent_bytes;
        const std::size_t round_bytes =
            committers * long_extent_bytes + (committers < ranks ? ranks * extent_bytes : 0);
        if (seat >= committers) {
            return {rounds + number * round_bytes + committers * long_extent_bytes +
                        (seat - committers) * extent_bytes,
                    extent_bytes};
        }
        return number == 0
                   ? Run{run + (1 + seat) * extent_bytes, extent_bytes}
                   : Run{rounds + (number - 1) * round_bytes + seat * long_extent_bytes, long_extent_bytes};
    }
};

// These six are overwritten in place. Each lies in one sector, and so survives a crash whole, old or new.

/// How far a committer has come. Collective checkpoints are numbered from 1 in each run, and so are its
/// patches.
struct Mark {
    static constexpr FrameKind kind = FrameKind::mark;

    std::uint64_t run = 0;
    std::uint64_t rank = 0;
    std::uint64_t committers = 0;
    std::uint64_t checkpoint = 0;       ///< the rank's writes up to this one are durable
    std::uint64_t synced = 0;           ///< so are its frames, and the mark that said so
    std::uint64_t known_complete = 0;   ///< so are all ranks', and their marks
    std::uint64_t patches = 0;          ///< rank 0's, up to `checkpoint`
    std::uint64_t earlier_patches = 0;  ///< up to the checkpoint before
    std::uint64_t fence = 0;            ///< all that it held at this fence is in the file, though not synced
    std::uint64_t batches = 0;          ///< so are the values of so many batches that it has taken
    /// How many checkpoints lie between this mark's and the one before, modulo 2^64.
    std::uint64_t skipped = 0;
    std::uint64_t saved_batches = 0;  ///< these are durable, once the mark is
    std::array<char, 320> failure{};  ///< text, padded with zeros; empty unless it has failed
};

/// What rank 0 has done with the run's patches.
struct RunState {
    static constexpr FrameKind kind = FrameKind::run_state;

    std::uint64_t run = 0;
    std::uint64_t begun = 0;    ///< no later patch has touched the file
    std::uint64_t retired = 0;  ///< these are durable in the file
    /// That of the last retired patch. Once the run has ended: the last that is complete.
    std::uint64_t checkpoint = 0;
    std::uint64_t has_ended = 0;  ///< the file is being closed or resumed, and no patch of the run counts
    std::uint64_t end = 0;        ///< up to here, other programs know that the file's space is taken
    std::uint64_t rows = 0;       ///< of all variables that grow, as the retired patches leave them
};

/// A value that never comes twice.
struct Stamp {
    static constexpr FrameKind kind = FrameKind::stamp;

    std::uint64_t rank = 0;
    std::uint64_t count = 0;

    friend bool operator==(const Stamp&, const Stamp&) = default;
};

/// The same, at `RunLayout::request`. An odd count asks for a save.
struct Request : Stamp {
    static constexpr FrameKind kind = FrameKind::request;
};

/// Whose journal it is. A run says so before its first definitions, since a patch of those that is half done
/// can make the label unreadable.
struct Identity {
    static constexpr FrameKind kind = FrameKind::identity;

    std::uint64_t id = 0;
    std::uint64_t anchor = 0;  ///< where the file has the id too, outside its metadata; 0 if nowhere
};

/// Tells the run's other ranks that this one could not sync the file.
struct FailedSync {
    static constexpr FrameKind kind = FrameKind::failed_sync;

    std::uint64_t rank = 0;
    std::array<char, 96> cause{};  ///< text, padded with zeros
};

/// A change of the file's metadata, which counts once its checkpoint is complete.
struct JournaledPatch {
    // Only in format version 4 do these differ: the patch adds steps that no checkpoint had covered yet.
    std::size_t earlier_steps = 0;
    std::size_t steps = 0;
    Patch patch{};
    std::uint64_t number = 0;
    std::uint64_t checkpoint = 0;
    // As in `RunState`, afterwards; not journaled.
    std::size_t end = 0;
    std::size_t rows = 0;
};

/// What a frame of a patch starts with. A part of the encoded patch follows.
struct PatchPart {
    std::uint64_t run;
    std::uint64_t number;
    std::uint64_t checkpoint;
    std::uint64_t earlier_steps;
    std::uint64_t steps;
    std::uint64_t total_bytes;
    std::uint64_t offset;
};

/// What a frame of conditional records, of logged values or of definitions starts with. They count once that
/// checkpoint is complete.
struct Condition {
    std::uint64_t run;
    std::uint64_t checkpoint;
};

/// Takes one of the structs above off the front of a payload. Those of earlier format versions lack their
/// last fields.
template <class Fields>
Fields take_fields(Decoder& decoder) {
    Fields fields{};
    const ByteSpan bytes = decoder.raw(std::min(sizeof fields, decoder.unread().size()));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(&fields, 1)).begin());
    return fields;
}

template <class Fields>
Bytes frame_of(FrameKind kind, const Fields& fields, ByteSpan rest, std::uint64_t id) {
    Encoder payload;
    payload.raw(std::as_bytes(std::span(&fields, 1)));
    payload.raw(rest);
    Bytes frame;
    append_frame(frame, kind, payload.bytes(), id);
    return frame;
}

template <class Fields>
void write_in_place(PosixFile& journal, std::size_t offset, const Fields& fields, std::uint64_t id) {
    journal.write(offset, frame_of(Fields::kind, fields, {}, id));
}

/// Nothing if it has never been written, is damaged, or is just being written.
template <class Fields>
std::optional<Fields> read_in_place(const PosixFile& journal, std::size_t offset, std::uint64_t id) {
    const Extract bytes{mark_room, [&](std::size_t start, std::span<std::byte> room) {
                            journal.read_or_zeros(offset + start, room);
                        }};
    FrameReader reader(bytes, id);
    const std::optional<Frame> frame = reader.frame();
    if (!frame || frame->kind != Fields::kind) {
        return std::nullopt;
    }
    Decoder decoder(frame->payload);
    return take_fields<Fields>(decoder);
}

}  // namespace slabio::detail
