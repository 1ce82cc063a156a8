#include "bench/scale/simulation.hpp"

#include <deque>
#include <set>

#include <slabio/chunking.hpp>

#include "bench/matrix/kernel.hpp"
#include "bench/scale/heap_meter.hpp"
#include "exchange/exchange_schedule.hpp"
#include "exchange/load.hpp"
#include "geometry/sweep.hpp"
#include "progress/index_builder.hpp"
#include "progress/plan.hpp"
#include "progress/recorder.hpp"
#include "writer/agenda.hpp"
#include "writer/roles.hpp"

namespace slabio::bench {
namespace {

using namespace detail;

constexpr std::size_t ranks_on_a_node = 128;

/// All ranks' reductions, by their numbers.
struct Reductions {
    struct Sum {
        Flags flags = 0;
        std::size_t arrivals = 0;
    };

    std::size_t ranks;
    std::vector<Sum> sums{};
    Profile profile{};  ///< which is off, so that all ranks can share it
};

/// A coordinator's network, in memory.
class SimulatedLink final : public RankLink {
public:
    SimulatedLink(Reductions& all, int rank) : all_(all), rank_(rank) {}

    [[nodiscard]] int rank() const override { return rank_; }
    Reduction start(Flags own) override {
        const HeapMeter::Use nobody(nullptr);
        all_.sums.resize(std::max<std::size_t>(all_.sums.size(), started_ + 1));
        all_.sums[started_].flags |= own;
        ++all_.sums[started_].arrivals;
        return started_++;
    }
    std::optional<Flags> result(Reduction reduction) override {
        const Reductions::Sum& sum = all_.sums[reduction];
        return sum.arrivals == all_.ranks ? std::optional(sum.flags) : std::nullopt;
    }
    Error first_error(const std::optional<Error>& own) override { return own.value(); }

private:
    Reductions& all_;
    int rank_;
    Reduction started_ = 0;
};

struct SimulatedRank {
    SimulatedRank(Reductions& reductions, int rank, const Settings& settings, const RecordedTable& table)
        : link(reductions, rank),
          coordinator(link, reductions.profile),
          scheduler(settings, {}),
          recorder(table, 1, rank) {}

    SimulatedLink link;
    Coordinator coordinator;
    std::vector<const Box*> blocks;  ///< the program's, and so not metered
    std::size_t next = 0;
    HeapMeter heap;
    Plan plan;
    CheckpointScheduler scheduler;
    Recorder recorder;
    bool has_files_open = false;
    bool has_unsynced_writes = false;
    std::optional<ExchangeSchedule> schedule;
};

class Simulation {
public:
    Simulation(std::size_t side, const std::vector<Box>& blocks, std::size_t ranks)
        : shape_(side, side),
          table_{{{"kernel", type_of<Value>, shape_}}},
          roles_(Nodes{ranks, std::min(ranks_on_a_node, ranks), {}, divide_up(ranks, ranks_on_a_node)},
                 settings_, true),
          layouts_{writing_layout_of(shape_, type_of<Value>,
                                     {.chunks = choose_chunks(shape_, type_of<Value>).chunks,
                                      .has_few_writers = roles_.has_few_writers},
                                     ranks)},
          reductions_{ranks} {
        while (ranks_.size() < ranks) {
            ranks_.emplace_back(reductions_, static_cast<int>(ranks_.size()), settings_, table_);
        }
        const Committers committers = roles_.post_of(0).committers;
        for (std::size_t number = 0; number < committers.count; ++number) {
            committers_.push_back(&ranks_[committers.rank(number)]);
            open_files(*committers_.back());
        }
        for (std::size_t number = 0; number < blocks.size(); ++number) {
            ranks_[Kernel::owner(number, ranks)].blocks.push_back(&blocks[number]);
            result_.bytes += blocks[number].cells() * sizeof(Value);
        }
    }

    Simulated run() {
        plan();
        for (Agenda agenda{}; (agenda = meet()) != Agenda::own_call;) {
            exchange();
            if (agenda == Agenda::scheduled_checkpoint) {
                checkpoint();
            }
        }
        count_writes();
        for (const SimulatedRank& rank : ranks_) {
            result_.most_blocks = std::max(result_.most_blocks, rank.blocks.size());
            result_.most_heap_bytes = std::max(result_.most_heap_bytes, rank.heap.peak());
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
        std::size_t most_bytes = 0;
        on_each_rank([&](SimulatedRank& rank, int /*number*/) {
            for (const Box* box : rank.blocks) {
                rank.plan.add(0, *box,
                              {rank.recorder.known(0).uncovered(*box),
                               buffered_bytes(settings_.write.route, layouts_[0], *box)});
            }
            fewest_blocks = std::min(fewest_blocks, rank.plan.blocks_left());
            most_bytes = std::max(most_bytes, rank.plan.buffered_bytes_left());
        });
        on_each_rank([&](SimulatedRank& rank, int /*number*/) {
            rank.scheduler.start(rank.plan.blocks_left(), fewest_blocks, most_bytes);
        });
    }

    /// Puts blocks until a stop of all ranks is due, and gives the parcels that wait then.
    std::vector<Parcel> put_until_stop(SimulatedRank& rank) {
        std::vector<Piece> pieces;
        for (; rank.scheduler.due().empty() && rank.next < rank.blocks.size(); ++rank.next) {
            const Box& box = *rank.blocks[rank.next];
            pieces.push_back({0, {box}, memory_at(nullptr, box.cells() * sizeof(Value)), type_of<Value>});
            const Range range{.min = 0.0, .max = 1.0, .count = box.cells()};
            rank.recorder.add({0, box, Knowledge::exact, {range, range}, rank.next});
            rank.plan.take(0, box);
            if (rank.scheduler.count_block({})) {
                write_merged(rank, parcels_of(rank, std::exchange(pieces, {})));
                commit_alone(rank);
            }
        }
        return parcels_of(rank, pieces);
    }

    /// Each rank goes on to its next stop, or to `close`. Returns what their coordinators make of that.
    Agenda meet() {
        on_each_rank([&](SimulatedRank& rank, int number) {
            rank.schedule.emplace(number, roles_.aggregators, layouts_, put_until_stop(rank));
            rank.coordinator.arrive(rank.scheduler.due().empty() ? wants_close : request_for(rank.scheduler));
        });
        std::set<Agenda> agendas;
        for (SimulatedRank& rank : ranks_) {
            agendas.insert(agenda_of(rank.coordinator.poll().value()));
        }
        if (agendas.size() != 1 || *agendas.begin() == Agenda::break_up) {
            throw std::runtime_error("the simulated ranks do not agree on what to do");
        }
        return *agendas.begin();
    }

    std::vector<Parcel> parcels_of(SimulatedRank& rank, std::span<const Piece> pieces) {
        std::vector<Parcel> parcels;
        while (!pieces.empty()) {
            std::ranges::move(next_load(pieces, layouts_, settings_.write.route,
                                        [&](const Parcel& parcel) {
                                            write_merged(rank, {&parcel, 1});
                                        }),
                              std::back_inserter(parcels));
        }
        sort_by_tile(parcels);
        return parcels;
    }

    /// Copies a rank's messages into their receivers' boxes, which belong to no rank.
    template <class Message>
    static void post(const std::map<int, Message>& messages, int sender,
                     std::vector<std::map<int, Message>>& boxes) {
        const HeapMeter::Use nobody(nullptr);
        for (const auto& [receiver, message] : messages) {
            boxes[static_cast<std::size_t>(receiver)][sender] = message;
        }
    }

    void exchange() {
        std::vector<std::map<int, Bytes>> announced(ranks_.size());
        std::vector<ExchangeSchedule::Rounds> answers(ranks_.size());
        on_each_rank([&](SimulatedRank& rank, int number) {
            post(rank.schedule->announcements(), number, announced);
        });
        on_each_rank([&](SimulatedRank& rank, int number) {
            post(
                rank.schedule->decide(announced[static_cast<std::size_t>(number)], round_limit_for(layouts_)),
                number, answers);
        });
        on_each_rank([&](SimulatedRank& rank, int number) {
            ExchangeSchedule& schedule = *rank.schedule;
            schedule.learn(answers[static_cast<std::size_t>(number)]);
            std::set<int> partners{number};
            for (std::size_t round = 0; round < schedule.rounds(); ++round) {
                for (const auto& messages :
                     {schedule.with_aggregators(round), schedule.with_clients(round)}) {
                    std::ranges::for_each(messages,
                                          [&](const Message& message) { partners.insert(message.rank); });
                }
                write_merged(rank, schedule.aggregated(round));
            }
            result_.most_partners = std::max(result_.most_partners, partners.size() - 1);
            rank.schedule.reset();
            rank.scheduler.note_stop_made();
            rank.recorder.note_exchange(rank.recorder.position());
        });
        ++result_.exchanges;
    }

    /// The file and its journal.
    void open_files(SimulatedRank& rank) {
        result_.opens += std::exchange(rank.has_files_open, true) ? 0U : 2U;
    }

    void sync_values(SimulatedRank& rank) {
        result_.syncs += std::exchange(rank.has_unsynced_writes, false) ? 1U : 0U;
    }

    /// Its frames, and their sync.
    void journal(const RecordList& records) {
        EntryWriter entries(table_);
        records.pour(entries, [&](ByteSpan /*part*/) { ++result_.journal_writes; });
        ++result_.syncs;
    }

    void commit_alone(SimulatedRank& rank) {
        sync_values(rank);
        journal(rank.recorder.take_own([](const Record& /*record*/) { return true; }));
    }

    void checkpoint() {
        std::vector<RecordList> groups(committers_.size(), RecordList(table_));
        on_each_rank([&](SimulatedRank& rank, int number) {
            sync_values(rank);
            const std::size_t group = roles_.group_of(number).value_or(number);
            rank.recorder.take_unsaved(rank.recorder.position()).for_each([&](const Record& record) {
                const HeapMeter::Use committer(&committers_[group]->heap);
                groups[group].add(record);
            });
        });
        for (std::size_t group = 0; group < groups.size(); ++group) {
            const HeapMeter::Use committer(&committers_[group]->heap);
            journal(std::exchange(groups[group], {}));
            result_.journal_writes += 2;  // the mark, before and after the sync
        }
        ++result_.checkpoints;
    }

    void write_merged(SimulatedRank& rank, std::span<const Parcel> parcels) {
        for_each_tile(parcels, [&](std::span<const Parcel> group) {
            open_files(rank);
            rank.has_unsynced_writes = true;
            const Tiling& tiling = layouts_[0].tiling;
            const Box tile = tiling.box(group[0].fragment.tile);
            std::vector<Box> boxes;
            std::ranges::transform(group, std::back_inserter(boxes),
                                   [&](auto& each) { return each.fragment.box(tile); });
            for (const Box& box : covered_by(tile, boxes)) {
                const HeapMeter::Use nobody(nullptr);
                writes_[tiling.run_length(box) * sizeof(Value)] += box.cells() / tiling.run_length(box);
            }
        });
    }

    void count_writes() {
        std::size_t bytes = 0;
        for (const auto& [size, count] : writes_) {
            result_.median_write_bytes = 2 * bytes < result_.bytes ? size : result_.median_write_bytes;
            result_.writes += count;
            bytes += size * count;
        }
        if (bytes != result_.bytes) {
            throw std::runtime_error("the simulated writes do not add up to the blocks");
        }
    }

    void close() {
        HeapMeter& root = ranks_[0].heap;
        const HeapMeter::Use use(&root);
        IndexBuilder index(table_, "", {Triangle::none}, PosixFile::in_memory);
        Spool parts = index.ledger().parts.another();
        for (SimulatedRank& rank : ranks_) {
            const HeapMeter::Use sender(&rank.heap);
            EntryWriter entries(table_);
            rank.recorder.records().pour(entries, [&](ByteSpan part) {
                const HeapMeter::Use receiver(&root);
                parts.add(Bytes(part.begin(), part.end()));
            });
        }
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
    Roles roles_;
    std::vector<Layout> layouts_;
    Reductions reductions_;
    std::deque<SimulatedRank> ranks_;
    std::vector<SimulatedRank*> committers_;
    std::map<std::size_t, std::size_t> writes_;  ///< how many there are of each size
    Simulated result_;
};

}  // namespace

Simulated simulate(std::size_t side, const std::vector<Box>& blocks, std::size_t ranks) {
    return Simulation(side, blocks, ranks).run();
}

}  // namespace slabio::bench
