#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <vector>

#include "journal/recorder.hpp"
#include "storage/commit_pipeline.hpp"
#include "storage/file_space.hpp"
#include "storage/tile_writer.hpp"
#include "transport/mpi_file.hpp"

namespace slabio::detail {

/// The tiles that a rank owns, from their first parcel until they are written. It never communicates.
///
/// A *fresh* tile had no known cell at the last fence, so another rank that has all of it may be writing it.
/// Until it is complete, what must leave memory or be saved goes to the file cell for cell if it lies in long
/// runs, and otherwise to the log. Any other tile is its owner's alone, and can be written at any time after
/// the writes of its earlier owner.
///
/// Parcels that change cells which the file holds are saved in the log before they are written.
class TileCache {
public:
    /// A compressed tile that waits for a place.
    struct Packed;
    using Variables = std::uint32_t;  ///< a set of them, in which many share a bit
    static constexpr Variables bit_of(std::size_t variable) { return 1U << variable % 32; }

    /// All references outlive this, and the pipeline is stopped before it goes. Plain tiles wait for
    /// `write_together` if the ranks are to write `together`.
    TileCache(CommitPipeline& pipeline, FileSpace& space, const Recorder& recorder,
              const RecordedTable& table, std::size_t buffer_bytes, bool together, Profile& profile);

    /// For the next variable, or in the place of what it had for one.
    void set_variable(std::size_t number, StoredVariable variable);
    [[nodiscard]] const StoredVariable& variable(std::size_t number) const { return *variables_[number]; }

    /// Of a plain tile's first cell, in the file.
    [[nodiscard]] std::size_t address_of(std::size_t variable, const Box& tile) const;

    [[nodiscard]] bool empty() const { return tiles_.empty() && group_.empty(); }
    [[nodiscard]] bool holds(std::size_t variable, std::size_t tile) const {
        return tiles_.contains({variable, tile});
    }
    /// Whether it has taken the tile for its own since the last fence.
    [[nodiscard]] bool has_claimed(std::size_t variable, std::size_t tile) const;
    /// Whether keeping track of its parcels takes too much memory.
    [[nodiscard]] bool is_crowded() const { return parcels_ > most_parcels_; }

    /// A tile that it `claims` was dealt to another rank.
    void add(Parcel parcel, std::size_t tile, bool claims = false);
    /// Sets the cells of a tile that are not known to the fill value. It holds no parcel of it.
    void fill(std::size_t variable, std::size_t tile, TileWork::Kind kind);
    /// For parcels of cells that are known, though their tile may never have been written.
    void fill_as_it_writes(bool fills) { fills_ = fills; }
    /// Starts the work on complete tiles that waits for more of its kind. False if there is none.
    bool submit();
    /// Starts to write the incomplete tiles that would gain little by waiting. False if there are none.
    bool write_long_runs();
    /// After a fence. Writes the tiles that lack cells and are unlikely to get them, as where a map leaves
    /// out the sea. It asks of each one's variable and box.
    void write_ended(const std::function<bool(std::size_t, const Box&)>& has_ended);
    /// Frees some memory, once the I/O threads are done. False if it holds none.
    bool evict();
    /// Has the next commit save all parcels. Returns whether all that it has written since the last call is
    /// also in the log.
    bool prepare_to_save();
    /// Writes all tiles that are its alone. If those are few bytes, it logs them first, which spares the
    /// commit a sync.
    void flush();
    /// Has the file show all plain parcels. False if some must wait for their tile's earlier owner.
    bool preview();

    // Fences.

    /// Once the recorder knows what all ranks have put: each tile is its dealt owner's alone.
    void end_epoch(const std::function<bool(std::size_t variable, std::size_t tile)>& is_dealt_here);
    /// Once all that it had claimed is queued.
    void begin_epoch();
    /// Those of which it has claimed tiles whose writes may not be published.
    [[nodiscard]] Variables unpublished() const;
    /// What all ranks' `unpublished` gave. Of those, the tiles that another rank may have written are
    /// *blocked*.
    void wait_for(Variables others) { others_unpublished_ = others; }
    [[nodiscard]] Variables awaited() const { return others_unpublished_; }
    [[nodiscard]] bool has_blocked() const;

    // Compressed tiles.

    /// After `end_epoch`: has all be written that are not waiting for another rank.
    void pack_all();
    /// Starts to compress those that wait, as far as memory allows, and gives those that have become ready
    /// for a place.
    [[nodiscard]] std::vector<std::shared_ptr<Packed>> take_packed();
    static std::size_t bytes_of(const Packed& packed);
    /// Writes it there, unless the tile has changed meanwhile.
    void place(const std::shared_ptr<Packed>& packed, std::size_t address, std::uint64_t serial);
    /// Whether any is on its way to the file.
    [[nodiscard]] bool is_packing() const { return packing_tiles_ > 0; }

    /// Collective. Writes what waits for that, through `file`. A rank that has failed takes part with
    /// nothing.
    void write_together(MpiFile& file, Coordinator& coordinator);

private:
    using Key = std::pair<std::size_t, std::size_t>;  ///< a variable and a tile
    struct Tile {
        TileWork work;
        std::vector<SharedBundle> copies{};  ///< in the log, of the first `logged` parcels
        std::size_t logged = 0;
        CommitPipeline::Ticket log_written = 0;
        std::optional<CommitPipeline::Ticket> commits_before_log{};
        std::size_t lacking_cells = 0;  ///< no more than it lacks to be complete
        std::size_t bytes = 0;          ///< in memory
        std::size_t runs = 0;           ///< that those make in the file; 0 until they are counted
        std::uint64_t last_use = 0;
        bool is_fresh = true;
        bool follows_others = false;  ///< another rank may have written it
        bool is_complete = false;
        bool is_packing = false;
        std::shared_ptr<Packed> packed{};
    };
    struct Queued {
        std::size_t address;
        TileWork work;
        ChunkRun room;  ///< that has its chunk
        std::vector<SharedBundle> held;
    };

    Tile& open(const Key& key);
    void check_if_complete(Tile& tile);
    [[nodiscard]] bool is_blocked(const Key& key, const Tile& tile) const {
        return tile.follows_others && (others_unpublished_ & bit_of(key.first)) != 0;
    }
    [[nodiscard]] std::vector<Key> keys_where(
        const std::function<bool(const Key&, const Tile&)>& holds) const;
    [[nodiscard]] bool can_write(const Key& key, const Tile& tile) const;
    [[nodiscard]] std::vector<Key> writable() const;
    void log(std::span<Tile* const> tiles);
    void log(Tile& tile) { log(std::array{&tile}); }
    void note_done(const Record& record);
    bool write_part(const Key& key, Tile& tile, std::size_t run_bytes);
    void write(const std::vector<Key>& keys);
    void queue(const Key& key, TileWork work, std::vector<SharedBundle> held);
    std::vector<SharedBundle> close(const Key& key, TileWork* taken);
    void stop_packing(Tile& tile);
    static Run likely_bytes(const Queued& tile, std::size_t end_of_rooms);
    void submit_group();
    void write_group(std::span<Queued> group, ByteTransport& file, const TileWriter::Write& write);
    void run(const std::function<void(TileWriter&)>& work);

    CommitPipeline& pipeline_;
    FileSpace& space_;
    const Recorder& recorder_;
    const RecordedTable& table_;
    Profile& profile_;
    std::size_t buffer_bytes_;
    std::size_t most_parcels_;
    bool together_;
    bool fills_ = false;
    std::vector<std::shared_ptr<const StoredVariable>> variables_;

    std::map<Key, Tile> tiles_;
    std::size_t parcels_ = 0;
    std::uint64_t uses_ = 0;
    std::map<std::size_t, CellSet>
        done_;  ///< by variable: the cells that it has written since the last fence, and were put since
    std::set<std::uint64_t> complete_forms_;  ///< hashes of lists of regions that make up a tile
    std::set<Key> overwriting_;               ///< complete, and waiting to share a commit
    std::set<Key> grown_;  ///< that may have long runs, and had none when `write_long_runs` last looked
    std::size_t overwriting_bytes_ = 0;
    bool is_all_logged_ = true;    ///< that it has written since the last save
    std::size_t small_bytes_ = 0;  ///< of the tiles that have become complete since then

    std::vector<Queued> group_;
    std::size_t group_bytes_ = 0;
    std::size_t submitted_bytes_ = 0;
    bool is_collecting_ = false;   ///< for `write_together`
    std::uint64_t previewed_ = 0;  ///< up to this use

    Variables claiming_ = 0;  ///< since the last fence
    Variables claimed_ = 0;   ///< up to the write `last_claimed_write_`
    CommitPipeline::Ticket last_claimed_write_ = 0;
    Variables others_unpublished_ = 0;

    std::deque<Key> to_pack_;
    std::deque<std::shared_ptr<Packed>> packing_;
    std::size_t packing_tiles_ = 0;
    std::shared_ptr<std::atomic<std::size_t>> packed_bytes_ = std::make_shared<std::atomic<std::size_t>>(0);

    std::mutex writers_mutex_;
    std::vector<std::unique_ptr<TileWriter>> idle_writers_;
};

}  // namespace slabio::detail
