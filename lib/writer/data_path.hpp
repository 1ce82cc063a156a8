#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "comm/coordinator.hpp"
#include "comm/nodes.hpp"
#include "comm/posted_syncs.hpp"
#include "exchange/buffer.hpp"
#include "exchange/decisions.hpp"
#include "exchange/mail.hpp"
#include "exchange/small_puts.hpp"
#include "journal/recorder.hpp"
#include "journal/scheduler.hpp"
#include "storage/tile_cache.hpp"
#include "writer/block_scanner.hpp"
#include "writer/opening.hpp"
#include "writer/variable_table.hpp"

namespace slabio::detail {

/// One rank's way from a put to the disk. Only where it says so is a function collective; no other waits long
/// for another rank.
///
/// A put is cut into fragments, each its part in one tile. A fragment is copied, scanned and hashed in one
/// pass, and is then a *parcel*, which goes to its tile's owner: into this rank's `cache`, or through its
/// `outbox`.
class DataPath {
public:
    using Clock = SaveTimer::Clock;

    /// Collective. `root` is empty but on rank 0. All references outlive this.
    DataPath(const Communicator& comm, Coordinator& coordinator, const Nodes& nodes, const Opening& opening,
             const RootState& root, const VariableTable& variables, const Settings& settings,
             Profile& profile);
    ~DataPath();
    DataPath(const DataPath&) = delete;
    DataPath& operator=(const DataPath&) = delete;

    /// Collective. The table has the new variables and axes by now. Only rank 0 needs the `definitions`.
    void define(const Blueprint& blueprint, const Definitions& definitions);
    /// After a change of a variable's attributes.
    void renew(std::size_t variable);

    [[nodiscard]] const Layout& layout(std::size_t variable) const { return layouts_[variable]; }
    /// The rank that a tile is dealt to.
    [[nodiscard]] int owner_of(std::size_t variable, std::size_t tile) const {
        return aggregators.owner(layouts_[variable], variable, tile);
    }

    void put(const Piece& piece);
    /// For a parcel that has its record, from an earlier run.
    void put_again(const Record& record, const std::byte* values);
    /// Room in the buffer for values that will be put from there; null if there is none.
    SharedBytes lend(std::size_t bytes);
    [[nodiscard]] bool has_lent(const std::byte* memory) const { return buffer_->holds(memory); }
    void note_repeated_step() { space.next_commit().repeats_steps |= !std::exchange(repeats_steps, true); }
    /// Hands on the small puts and short batches that wait for more. If it `wants_saves`, their owners are to
    /// save them.
    void send_all(bool wants_saves = false);

    /// Sends and takes messages, and moves compressed tiles on. Returns whether anything has come.
    bool exchange();
    /// That, and a save if one is due. For a rank that is in a call, between two of its steps.
    bool advance();
    /// Until `is_over`, or the other ranks stop coming, or for a fifth of a second at most.
    bool linger(const std::function<bool()>& is_over);

    /// Starts to save all that this rank holds, and moves its mark on to `checkpoint`. After a fence its
    /// outbox is `delivered`.
    void save(bool is_delivered = false);
    void save_and_wait() {
        save();
        pipeline.finish_commits();
    }
    /// The chunks that it has written, and that rank 0 has not been told of.
    [[nodiscard]] std::vector<ChunkRun> take_unreported();
    /// Has the collective sync of a stop posted, once what was put so far is delivered.
    void post_sync() { unposted_.push_back(outbox.batches()); }
    /// Collective. Ends a series of those, and starts one of so many.
    void start_syncs(std::size_t count);

    // Reading back: see publishing.cpp.

    void begin_epoch() {
        recorder.next_epoch();
        small_puts_.begin_epoch();
    }
    /// At a fence: whether all ranks' values are published.
    void note_fence(bool is_published);
    /// Waits until all committers have published what they held at the last fence. Never waits for their
    /// programs.
    void await_fence();
    /// The same, for the batches that one has taken from this rank.
    void await_batches(int owner);
    /// Waits until all that this rank has put is durable, wherever it is. Never waits for another's program.
    void save_own_puts();
    /// Waits until the file has what this rank holds, of plain variables.
    void publish_own();

    /// For the keeper's thread: does what is due, without MPI.
    void tend();
    [[nodiscard]] Clock::time_point next_due(bool is_for_keeper = false) const;

    /// Collective. Lets go of MPI. Messages may be under way unless it is `closed` in order.
    void hang_up(bool is_closed);

private:
    /// A rank that is ahead waits this long for the others' next message, or less if that has been in vain.
    static constexpr std::chrono::milliseconds longest_patience{32};

    /// What one rank asks of another.
    enum class Question : std::uint8_t { places, durable_chunks, publish, save };
    struct Save {
        CommitPipeline::Ticket commit;
        std::uint64_t batches;  ///< that it had taken
        std::vector<ChunkRun> chunks;
    };

    FileSpace::Additions take_additions();
    void add_layouts();
    [[nodiscard]] StoredVariable stored_variable(std::size_t number) const;
    void store(const Piece& piece);
    [[nodiscard]] bool may_claim(std::size_t variable, const Box& tile, const Region& fragment) const;
    void hand_on(Parcel parcel, std::size_t tile, int owner, bool claims);
    SharedBytes room_for(std::size_t bytes, const std::function<SharedBytes()>& take, bool is_for_others);
    bool make_room(bool is_for_others, Clock::time_point since);
    [[nodiscard]] bool others_keep_coming(Clock::time_point since);
    Mail::Recipient recipient();
    Bytes answer(ByteSpan question);
    void place_packed_tiles();
    void ask_root(const Encoder& question, const std::function<void(ByteSpan)>& take_answer);
    void do_what_is_due(Clock::time_point now);
    void follow_saves();
    void answer_requests();
    [[nodiscard]] bool have_all_passed_fence();
    [[nodiscard]] std::size_t committer_of(int rank) const {
        return seat.committers == seat.ranks ? static_cast<std::size_t>(rank)
                                             : aggregators.number_of(rank).value();
    }
    void await_mark(std::size_t committer, Question question,
                    const std::function<bool(const Mark&)>& suffices);
    [[nodiscard]] bool holds_back() const {
        return comm_.size() > 1 && seat.is_committer() &&
               (announced_fence_ < fence_ || announced_batches_ < mail.taken());
    }
    [[nodiscard]] bool owes_a_save() const {
        return comm_.size() > 1 && seat.is_committer() &&
               (saved_checkpoint < checkpoint || batches_in_saves_ < mail.taken());
    }
    [[nodiscard]] bool takes_requests() const { return holds_back() || owes_a_save(); }

    const Communicator& comm_;
    Coordinator& coordinator_;
    const VariableTable& variables_;
    const Nodes& nodes_;
    const Opening& opening_;
    const Settings& settings_;
    Profile& profile_;
    std::size_t axes_seen_ = 0;
    std::size_t variables_seen_ = 0;
    std::vector<Layout> layouts_;

public:
    const Aggregators aggregators;
    const Seat seat;

private:
    std::unique_ptr<CommitPipeline> pipeline_;

public:
    CommitPipeline& pipeline;
    std::unique_ptr<MpiFile> shared_file;  ///< of the collective route
    FileSpace space;
    Recorder recorder;
    TileCache cache;
    Outbox outbox;
    Mail mail;
    PostedSyncs syncs;
    SaveTimer timer;
    ScanTools scan_tools;
    std::uint64_t checkpoint = 0;        ///< the number of the last collective one
    std::uint64_t saved_checkpoint = 0;  ///< the last that a save of this rank has covered
    /// As in `RepeatedSteps`. After a fence it is the same on all ranks.
    bool repeats_steps = false;
    std::size_t inherited_steps;  ///< that an earlier run has cells in, so that putting those is no repeat

private:
    std::optional<ParcelBuffer> buffer_;
    SmallPuts small_puts_{layouts_};
    std::size_t bytes_since_exchange_ = 0;
    std::deque<Save> saves_;
    std::deque<std::uint64_t> unposted_;  ///< for each: the batches that must be delivered first
    Clock::time_point last_news_{};
    Clock::duration patience_ = longest_patience;
    bool has_waited_in_vain_ = false;  ///< since the last news
    bool must_take_ = false;           ///< the next batch, though there is no room
    bool has_given_up_ = false;
    Clock::time_point starved_since_ = Clock::time_point::max();
    Clock::time_point last_early_patch_{};
    std::uint64_t batches_in_saves_ = 0;

    // What other ranks can read of what this one has held.
    std::uint64_t fence_;         ///< the last, by the epoch that it began
    std::uint64_t passed_fence_;  ///< by all ranks, for all this one knows
    std::uint64_t announced_fence_;
    std::uint64_t announced_batches_ = 0;
    std::map<int, std::uint64_t> published_batches_;  ///< by other ranks, for all this one knows
    std::uint64_t checkpoint_of_all_ = 0;  ///< that all committers have saved, for all this one knows
    std::uint64_t requests_ = 0;
    Stamp last_request_{};
    bool is_asked_ = false;
    Clock::duration between_looks_{};
    Clock::time_point next_look_{};  ///< at the journal's request
};

}  // namespace slabio::detail
