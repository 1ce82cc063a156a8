#pragma once

#include "pieces/piece.hpp"
#include "progress/record.hpp"
#include "support/checksum.hpp"
#include "support/profile.hpp"
#include "support/scratch.hpp"
#include "writer/variable_table.hpp"

namespace slabio::detail {

/// What a writer's scanners share.
struct ScanTools {
    Profile& profile;
    RunningChecksum checksum{};
    Scratch room{};
    Gpus gpus{};
};

/// Takes a piece's statistics and checksum, on the host or on its GPU, so that its memory is read only once.
///
/// Where it can, it does so while the fragments are copied. A checksum needs the values in their order, so if
/// they do not pass in that, it takes both in a pass of their own. That comes last, while the disk is at
/// work.
class BlockScanner final : public Passage {
public:
    /// `in_order`: the fragments will pass in the piece's order, and none of another piece between them.
    BlockScanner(const OpenVariable& variable, const Piece& piece, ScanTools& tools, bool in_order);

    void pass(const Memory& values, std::byte* to) override;
    [[nodiscard]] bool is_on_host() const override { return !piece_.device; }

    /// Once all fragments have passed.
    [[nodiscard]] Record finish();

private:
    struct Tasks {
        bool scan = false;
        bool hash = false;
    };

    void scan_triangle();
    void run(const Memory& values, std::byte* to, Tasks tasks);
    void run_on_this_thread(const Memory& values, std::byte* to, Tasks tasks);
    void run_in_threads(const Memory& values, std::byte* to, bool hashes);
    void run_on_device(const Memory& values, std::byte* to, Tasks tasks);
    void hash(ByteSpan bytes);

    const OpenVariable& variable_;
    const Piece& piece_;
    ScanTools& tools_;
    std::size_t bytes_;
    std::size_t team_;
    Tasks in_passing_;
    Tasks afterwards_;
    stats::Tallies tallies_;
    std::size_t hashed_ = 0;
    std::optional<std::uint64_t> checksum_;
};

}  // namespace slabio::detail
