#include "bench/scale/simulation.hpp"

#include <deque>
#include <set>

#include <slabio/chunking.hpp>

#include "bench/matrix/kernel.hpp"
#include "bench/scale/heap_meter.hpp"
#include "exchange/decisions.hpp"
#include "exchange/outbox.hpp"
#include "geometry/sweep.hpp"
#include "geometry/triangle.hpp"
#include "journal/index_builder.hpp"
#include "journal/plan.hpp"
#include "journal/record_list.hpp"
#include "journal/recorder.hpp"
#include "journal/scheduler.hpp"

namespace slabio::bench {
namespace {

using namespace detail;

constexpr std::size_t ranks_on_a_node = 128;

struct SimulatedRank {
    SimulatedRank(int rank, const RecordedTable& table, const Outbox::Log& log, const Seat& own_seat)
        : seat(own_seat), recorder(table, 1, rank), outbox(table, log, 4 * mebibyte), written(table) {}

    Seat seat;
    std::vector<const Box*> blocks;  ///< the program's, and so not metered
    std::size_t next = 0;
    HeapMeter heap;
    Plan plan;
    Schedule schedule;
    Recorder recorder;
    Outbox outbox;
    std::set<int> partners;

    // As an owner.
    struct Tile {
        RecordList records;
        std::size_t cells = 0;  ///< of the triangle
        std::size_t unlogged_bytes = 0;
    };
    std::map<std::size_t, Tile> tiles;
    std::map<int, std::optional<EntryReader>> streams;
    std::uint64_t taken = 0;
    RecordList written;
    bool is_due = false;  ///< for a save
};

class Simulation {
public:
    Simulation(std::size_t side, const std::vector<Box>& blocks, std::size_t ranks)
        : shape_(side, side),
          table_{{{"kernel", type_of<Value>, shape_}}},
          nodes_{ranks, std::min(ranks_on_a_node, ranks), {}, divide_up(ranks, ranks_on_a_node)},
          aggregators_(nodes_, aggregator_count(nodes_, settings_)),
          layout_(writing_layout_of(shape_, type_of<Value>,
                                    {.chunks = choose_chunks(shape_, type_of<Value>).chunks}, ranks)) {
        std::map<int, std::size_t> committers;
        for (std::size_t number = 0; number < aggregators_.count(); ++number) {
            committers[aggregators_.rank_of(number)] = number;
        }
        const Seat first = seat_of(0, nodes_, aggregators_, true);
        for (int rank = 0; ranks_.size() < ranks; ++rank) {
            const bool is_committer = first.committers == ranks || committers.contains(rank);
            ranks_.emplace_back(rank, table_, Outbox::Log(),
                                Seat{ranks_.size(), ranks, first.committers, is_committer ? 0 : ranks});
        }
        result_.opens = 2 * first.committers;  // the file and its journal
        for (std::size_t number = 0; number < blocks.size(); ++number) {
            ranks_[Kernel::owner(number, ranks)].blocks.push_back(&blocks[number]);
            result_.bytes += blocks[number].cells() * sizeof(Value);
        }
    }

    Simulated run() {
        plan();
        while (put_until_stops()) {
            save(false);
        }
        save(true);
        std::size_t all = 0;
        std::ranges::for_each(writes_, [&](const auto& each) { all += each.first * each.second; });
        for (std::size_t bytes = 0; const auto& [size, count] : writes_) {
            result_.median_write_bytes = 2 * bytes < all ? size : result_.median_write_bytes;
            result_.writes += count;
            bytes += size * count;
        }
        for (const SimulatedRank& rank : ranks_) {
            result_.most_blocks = std::max(result_.most_blocks, rank.blocks.size());
            result_.most_heap_bytes = std::max(result_.most_heap_bytes, rank.heap.peak());
            result_.most_partners = std::max(result_.most_partners, rank.partners.size());
        }
        close();
        return result_;
    }

private:
    template <class Step>
    void on_each_rank(Step step) {
        for (std::size_t number = 0; number < ranks_.size(); ++number) {
            const HeapMeter::Use use(&ranks_[number].heap);
            step(ranks_[number], static_cast<int>(number));
        }
    }

    void plan() {
        std::size_t fewest_blocks = SIZE_MAX;
        on_each_rank([&](SimulatedRank& rank, int /*number*/) {
            for (const Box* box : rank.blocks) {
                rank.plan.add(0, *box, rank.recorder.known(0).uncovered(*box));
            }
            fewest_blocks = std::min(fewest_blocks, rank.plan.blocks_left());
        });
        on_each_rank([&](SimulatedRank& rank, int /*number*/) {
            rank.schedule = Schedule(
                checkpoint_schedule(rank.plan.blocks_left(), fewest_blocks, settings_.sync.checkpoints));
        });
    }

    void put(SimulatedRank& rank, int number, const Box& box) {
        const Record stamp = rank.recorder.stamp(0);
        layout_.tiling.for_each_fragment(
            box, [&](std::size_t tile, const Box& /*tile_box*/, const Box& part) {
                const Range range{.min = 0.0, .max = 1.0, .count = part.cells()};
                Parcel parcel{stamp, {values_, values_.get()}, part.cells() * sizeof(Value)};
                parcel.record.box = part;
                parcel.record.kind = RecordKind::exact;
                parcel.record.ranges = {range, range};
                parcel.record.checksum = tile;
                const int owner = aggregators_.owner(layout_, 0, tile);
                owner == number ? take(rank, parcel) : rank.outbox.add(owner, tile, std::move(parcel));
            });
        rank.recorder.add(0, {box});
        rank.plan.take(0, box);
        deliver(rank, number);
    }

    /// Each rank goes on to its next stop. False if none has a block left.
    bool put_until_stops() {
        bool has_any = false;
        on_each_rank([&](SimulatedRank& rank, int number) {
            std::optional<Stop> stop;
            for (; !stop && rank.next < rank.blocks.size(); ++rank.next) {
                put(rank, number, *rank.blocks[rank.next]);
                stop = rank.schedule.count_block();
            }
            if (stop) {
                rank.outbox.close_batches(!stop->is_collective);
                deliver(rank, number);
                rank.is_due = has_any = true;
            }
        });
        return has_any;
    }

    /// An owner takes each batch at once, as one does that is in a call.
    void deliver(SimulatedRank& sender, int number) {
        for (auto messages = sender.outbox.take_messages(); !messages.empty();
             messages = sender.outbox.take_messages()) {
            for (const Outbox::Message& message : messages) {
                SimulatedRank& owner = ranks_[static_cast<std::size_t>(message.rank)];
                sender.partners.insert(message.rank);
                const Bytes letter = detail::pack(message.header);
                {
                    const HeapMeter::Use use(&owner.heap);
                    const auto header = detail::unpack<Outbox::Header>(letter);
                    std::optional<EntryReader>& stream = owner.streams[number];
                    for (const Parcel& parcel :
                         unpack_parcels(header.starts_stream ? stream.emplace(table_) : stream.value(),
                                        header.records, values_, header.value_bytes, table_)) {
                        take(owner, parcel);
                    }
                    owner.is_due = true;
                }
                sender.outbox.note_taken(message.rank, ++owner.taken, 0);
            }
        }
    }

    void take(SimulatedRank& owner, const Parcel& parcel) {
        const std::size_t number = layout_.tiling.tile_of(parcel.record.box.start);
        SimulatedRank::Tile& tile =
            owner.tiles.try_emplace(number, SimulatedRank::Tile{RecordList(table_)}).first->second;
        tile.records.add(parcel.record);
        tile.unlogged_bytes += parcel.bytes;
        tile.cells += cells_in(Triangle::lower, parcel.record.box);
        if (tile.cells == cells_in(Triangle::lower, layout_.tiling.box(number))) {
            write(owner, number);
        }
    }

    void write(SimulatedRank& owner, std::size_t number) {
        const ChunkRun room{0, 0, 0, chunk_count(shape_, layout_.tiling.chunk_shape())};
        owner.tiles.extract(number).mapped().records.for_each(
            [&](const Record& record) { owner.written.add(record, &room); });
        const HeapMeter::Use nobody(nullptr);
        ++writes_[layout_.tiling.box(number).cells() * sizeof(Value)];
    }

    /// Of each committer that has reached a stop or been sent anything. At the end all tiles are written, and
    /// else those that are incomplete are logged.
    void save(bool is_the_end) {
        on_each_rank([&](SimulatedRank& rank, int /*number*/) {
            if (!rank.seat.is_committer() || !(std::exchange(rank.is_due, false) || is_the_end)) {
                return;
            }
            while (is_the_end && !rank.tiles.empty()) {
                write(rank, rank.tiles.begin()->first);
            }
            std::size_t bundles = 0;
            for (auto& [number, tile] : rank.tiles) {
                bundles += tile.unlogged_bytes > 0 ? 1 : 0;
                result_.logged_bytes += std::exchange(tile.unlogged_bytes, 0);
            }
            result_.syncs += rank.written.empty() ? 1U : 2U;
            result_.journal_writes += bundles + (bundles > 0 ? 1 : 0) + 1;  // with their frame, and the mark
            EntryWriter entries(table_);
            std::exchange(rank.written, RecordList(table_)).pour(entries, [&](ByteSpan part) {
                const HeapMeter::Use nobody(nullptr);
                journal_.emplace_back(part.begin(), part.end());
                ++result_.journal_writes;
            });
        });
        ++result_.checkpoints;
    }

    void close() {
        HeapMeter& root = ranks_[0].heap;
        const HeapMeter::Use use(&root);
        IndexBuilder index(table_, "", {Triangle::none}, PosixFile::in_memory);
        Spool parts = index.ledger().parts.another();
        std::ranges::for_each(journal_, [&](const Bytes& part) { parts.add(part); });
        index.add(std::move(parts), 0);
        if (!index.resolve_overlaps().empty() ||
            index.summary(0, shape_).written_cells * sizeof(Value) != result_.bytes) {
            throw std::runtime_error("the simulated records do not add up to the blocks");
        }
        result_.closing_heap_bytes = root.peak();
    }

    Shape shape_;
    Settings settings_;
    RecordedTable table_;
    Nodes nodes_;
    Aggregators aggregators_;
    Layout layout_;
    SharedBytes values_ =
        Arena(tile_bytes_limit).take(tile_bytes_limit);  ///< stands for all, and is never touched
    std::deque<SimulatedRank> ranks_;
    std::vector<Bytes> journal_;
    std::map<std::size_t, std::size_t> writes_;  ///< how many there are of each size
    Simulated result_;
};

}  // namespace

Simulated simulate(std::size_t side, const std::vector<Box>& blocks, std::size_t ranks) {
    return Simulation(side, blocks, ranks).run();
}

}  // namespace slabio::bench
