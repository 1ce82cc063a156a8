#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>

#include "support/posix_file.hpp"

namespace slabio::detail {

// The formats keep their metadata in place, and a change to it takes several writes. So a change is first
// made durable as a whole, and only then carried out (docs/format.md). While ranks write, it waits in the
// journal; when a file is closed or opened again, behind the file's end.

/// Changes to a file's bytes that take effect together or not at all.
class Patch {
public:
    /// Of two that overlap, the later one wins.
    void put(std::size_t offset, ByteSpan bytes);
    /// Leaves those bytes as they are in the file.
    void erase(std::size_t offset, std::size_t size);
    /// Changes `bytes`, which were read at `offset`, as the patch would have.
    void lay_over(std::size_t offset, std::span<std::byte> bytes) const;

    /// Disjoint, by offset.
    [[nodiscard]] const std::map<std::size_t, Bytes>& edits() const { return edits_; }

    [[nodiscard]] bool empty() const { return edits_.empty(); }

    [[nodiscard]] Bytes encode() const;
    /// Puts the edits of one or more encoded patches.
    void merge(ByteSpan encoded);
    void merge(const Patch& later);

private:
    std::map<std::size_t, Bytes> edits_;
};

/// A patch that is durable, and that a writer was carrying out when it died, or still is.
struct PendingPatch {
    Patch patch;
    std::size_t file_size = 0;  ///< afterwards
};

/// Makes the edits that the file still lacks, and does not sync. They go in the order that leaves it readable
/// to other programs for longest.
void carry_out(PosixFile& file, const Patch& patch);
/// Makes all of them, and does not sync: after a failed sync, what the system shows need not be on the disk.
void redo(PosixFile& file, const Patch& patch);

/// Carries the patch out and gives the file its new size, durably. After a crash or a failure the file either
/// has none of the patch, or has it pending. `announce` is called before the first edit. A caller that goes
/// on to write must sync first.
void commit(
    PosixFile& file, const Patch& patch, std::size_t file_size,
    const std::function<void()>& announce = [] {});
/// Has bytes that nothing refers to yet durable no later than a patch. Few become a part of that, which
/// spares a sync.
void write_before(Patch& patch, PosixFile& file, std::size_t offset, const Stream& bytes);

std::optional<PendingPatch> pending_patch(const PosixFile& file);
/// For a file's only writer.
void finish_pending_patch(PosixFile& file);

}  // namespace slabio::detail
