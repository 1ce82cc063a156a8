#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>

#include "support/posix_file.hpp"

namespace slabio::detail {

// The formats keep their metadata in place, and a change to it takes several writes. So a change is first
// made durable as a whole, behind the file's end, and only then carried out (docs/format.md).

/// Changes to a file's bytes that take effect together or not at all.
class Patch {
public:
    /// Of two that overlap, the later one wins.
    void put(std::size_t offset, ByteSpan bytes);
    /// Changes `bytes`, which were read at `offset`, as the patch would have.
    void lay_over(std::size_t offset, std::span<std::byte> bytes) const;

    /// Disjoint, by offset.
    [[nodiscard]] const std::map<std::size_t, Bytes>& edits() const { return edits_; }

    [[nodiscard]] Bytes encode() const;
    /// Puts the edits of one or more encoded patches.
    void merge(ByteSpan encoded);

private:
    std::map<std::size_t, Bytes> edits_;
};

/// A patch that is durable, and that a writer was carrying out when it died, or still is.
struct PendingPatch {
    Patch patch;
    std::size_t file_size = 0;  ///< afterwards
    std::uint64_t before = 0;   ///< the checksum of the bytes that it replaces
};

/// Carries the patch out and gives the file its new size, durably. After a crash or a failure the file either
/// has none of the patch, or has it pending.
void commit(PosixFile& file, const Patch& patch, std::size_t file_size);

std::optional<PendingPatch> pending_patch(const PosixFile& file);
/// Whether the file has a part of the patch, but not all.
bool is_half_done(const PosixFile& file, const PendingPatch& pending);
/// For a file's only writer.
void finish_pending_patch(const std::filesystem::path& path);

}  // namespace slabio::detail
