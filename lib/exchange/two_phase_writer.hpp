#pragma once

#include <deque>
#include <vector>

#include "exchange/merger.hpp"
#include "exchange/round_buffer.hpp"
#include "exchange/spill.hpp"

namespace slabio::detail {

/// The parts of a rank's storage that values pass through.
struct StorageParts {
    TileFile& tiles;
    CompressedChunks& chunks;
    WriteOrder& order;
};

/// Two-phase I/O for writing: parcels first move to their tiles' aggregators, in rounds of bounded size, and
/// those then merge them and queue large writes. Where the memory allows, the next round is under way
/// meanwhile.
class TwoPhaseWriter {
public:
    TwoPhaseWriter(const Communicator& comm, Coordinator& coordinator, const Aggregators& aggregators,
                   const std::vector<Layout>& layouts, const WriteSettings& settings, StorageParts storage,
                   Merger& merger, const Spill& spill, Profile& profile);

    /// For variables that are being added.
    void make_room_for(std::span<const Layout> layouts);

    /// Collective, and ends in an agreement. `parcels` are in the file's order. They `follow_own_writes` if
    /// this rank has just written to their tiles by itself.
    void run(std::vector<Parcel> parcels, bool follow_own_writes = false);

    [[nodiscard]] const Aggregators& aggregators() const { return aggregators_; }

private:
    struct Buffers {
        Buffers(const Communicator& comm, std::size_t bytes) : out(comm, bytes), in(comm, bytes) {}

        RoundBuffer out;
        RoundBuffer in;
    };

    void run_rounds(ExchangeSchedule& schedule, Merger::Role role);
    void start_receives(ExchangeSchedule& schedule, std::size_t round);
    void start_sends(ExchangeSchedule& schedule, std::size_t round);
    void fetch(Parcel& parcel, std::byte* values);
    [[nodiscard]] bool can_take(const Fragment& fragment) const;
    void write_round(std::span<const Parcel> parcels, Merger::Role role);

    const Communicator& comm_;
    Coordinator& coordinator_;
    const Aggregators& aggregators_;
    const std::vector<Layout>& layouts_;
    StorageParts storage_;
    Merger& merger_;
    const Spill& spill_;
    Profile& profile_;
    std::size_t buffer_bytes_;
    RoundLimit limit_{.bytes = 0};
    bool any_compressed_ = false;
    bool has_collective_route_;
    std::deque<Buffers> buffers_;  ///< the rounds take turns
};

}  // namespace slabio::detail
