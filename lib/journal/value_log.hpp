#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "geometry/cells.hpp"
#include "journal/entries.hpp"
#include "journal/journal_layout.hpp"
#include "support/arena.hpp"

// The *log* is the part of the journal that holds values: those that are to be saved while they cannot go to
// their place in the file yet, and those that find no room in memory. It has extents of its own. A frame
// names each *bundle* of parcels there.

namespace slabio::detail {

/// A put's part in one tile: its record, and its values in C order.
struct Parcel {
    Record record;
    SharedBytes values;
    std::size_t bytes;
};

/// Copies those of a parcel's cells that lie in `part` and in the frame of `to`.
void lay_over(const Parcel& parcel, const Region& part, const Cells& to);

/// Where some parcels are in the journal: their values end to end, and then their records.
struct Bundle {
    std::vector<Run> stretches{};
    std::size_t value_bytes = 0;
    std::uint64_t checksum = 0;

    [[nodiscard]] std::size_t bytes() const;
    /// Throws if the journal does not have just these bytes.
    void read(const PosixFile& journal, std::byte* to) const;
    /// Its parcels, whose values stay in the `memory` that it was read to.
    [[nodiscard]] std::vector<Parcel> parcels_in(const SharedBytes& memory, const RecordedTable& table) const;
    /// Both, into memory of their own.
    [[nodiscard]] std::vector<Parcel> parcels(const PosixFile& journal, const RecordedTable& table) const;
    /// Their records alone, unchecked.
    [[nodiscard]] std::vector<Record> records(const PosixFile& journal, const RecordedTable& table) const;
};

void encode(Encoder& encoder, const Bundle& bundle);
Bundle decode_bundle(Decoder& decoder);

/// Its room in the journal is used again once nothing holds it.
using SharedBundle = std::shared_ptr<const Bundle>;

/// The parcels of a stream of entries, whose values lie end to end in `memory`.
std::vector<Parcel> unpack_parcels(EntryReader& entries, ByteSpan records, const SharedBytes& memory,
                                   std::size_t value_bytes, const RecordedTable& table);

/// Deals out one rank's extents of the journal, to its frames and to its log. Any thread may take one.
struct Extents {
    [[nodiscard]] Run take() { return layout.extent(seat, taken++); }

    RunLayout layout;
    std::size_t seat;
    std::atomic<std::size_t> taken = 0;
};

/// One rank's end of the log.
class ValueLog {
public:
    /// All references outlive this, and the work that it gives out.
    ValueLog(PosixFile& journal, std::uint64_t id, Extents& extents, const RecordedTable& table)
        : journal_(journal), id_(id), extents_(extents), table_(table) {}

    struct Appending {
        SharedBundle bundle;
        std::function<void()> write;  ///< for any thread. The bundle cannot be read or journaled before that.
    };
    [[nodiscard]] Appending append(std::span<const Parcel> parcels);

private:
    /// An extent is free once the last bundle in it has gone.
    struct FreeExtents {
        std::mutex mutex;
        std::vector<Run> extents;
    };

    PosixFile& journal_;
    std::uint64_t id_;
    Extents& extents_;
    const RecordedTable& table_;
    std::shared_ptr<FreeExtents> free_ = std::make_shared<FreeExtents>();
    std::shared_ptr<const Run> last_;  ///< the extent that is being filled
    std::size_t small_bundles_ = 0;
    std::size_t used_ = 0;
};

}  // namespace slabio::detail
