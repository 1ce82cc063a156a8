#pragma once

#include <filesystem>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <slabio/reader.hpp>

#include "comm/finalize_hook.hpp"
#include "exchange/two_phase_reader.hpp"
#include "formats/backend.hpp"
#include "reader/blocks.hpp"
#include "reader/holdings.hpp"
#include "reader/overwrites.hpp"
#include "reader/recovery.hpp"
#include "reader/steady_file.hpp"
#include "reader/typed_view.hpp"
#include "support/fail.hpp"

namespace slabio::detail {

/// One rank's side of a `Reader`. Rank 0 reads the records for all; each rank then opens the file by itself.
class Source {
public:
    /// Collective. A reader that `verifies` has the records also if values were changed, and only passes them
    /// by. With no communicator it makes no call of MPI.
    Source(std::optional<MPI_Comm> comm, const std::filesystem::path& path, bool verifies = false);
    /// The same, and messages call the file `name`.
    Source(std::optional<MPI_Comm> comm, const std::filesystem::path& path, std::string name, bool verifies);
    /// Collective. The file as it is now.
    [[nodiscard]] std::unique_ptr<Source> reopened() const;

    [[nodiscard]] const Communicator& comm() const { return comm_; }
    [[nodiscard]] const FileInfo& info() const { return info_; }
    [[nodiscard]] const Contents& contents() const { return contents_; }

    BlockRecords& records() { return records_; }
    /// Throws if the records have yet to be read, and cannot be.
    Catalogue& catalogue();

    [[nodiscard]] TypedView typed_view(const std::string& variable, Type type, bool may_widen) const;
    [[nodiscard]] TypedView typed_view(const AnyVariable& variable) const;
    [[nodiscard]] const Holding& holding(const TypedView& typed) const {
        return holdings_[index_of(typed.stored())];
    }

    /// Threads take turns, but for unpacking chunks. Its errors name the file and the rank.
    void get(const AnyVariable& variable, const Selection& selection, const AnyView& values,
             Missing missing = Missing::error);
    /// Collective. Its errors name the file.
    /// With a `fault`, it joins the other ranks only to make all of them throw it.
    void get_all(const Batch& batch, std::optional<std::size_t> step, Missing missing,
                 const Error* fault = nullptr);

    [[nodiscard]] std::vector<std::string> read_strings(const StringVariable& variable);
    /// The size of a variable's written cells, over what it takes in the file. Nothing unless it has filters
    /// and chunks.
    [[nodiscard]] std::optional<double> compression_ratio(const VariableDefinition& variable);
    /// A box of one of the schema's own variables, whether it was written or not.
    void read_unchecked(const VariableDefinition& variable, const Box& box, std::byte* values);
    /// Has the system start to read such a box. False if it has it already.
    bool read_ahead(const VariableDefinition& variable, const Box& box);
    /// Whether a writer has overwritten cells of a record since this was opened.
    [[nodiscard]] bool was_overwritten(const Record& record);
    /// How much of it to read at once, for a pass over many of its cells.
    [[nodiscard]] std::size_t window_bytes(const VariableDefinition& variable) const;
    /// For a file whose records are lost: takes all cells that it has for written, as another program's.
    void take_all_for_written();
    /// On rank 0 of one that `verifies`, once all values are found unchanged: gives the file the time of its
    /// close back, so that its statistics count again.
    void restore_time_of_close() const;
    /// Throws unless the file is open, and this process has the variable's filters.
    void check_readable(const std::string& variable);

    /// Runs `work`, one thread's at a time, and starts the message of any failure with the file and the rank.
    template <class Work>
    decltype(auto) here(Work&& work) const {
        const std::lock_guard lock(mutex_);
        try {
            return work();
        } catch (const std::exception&) {
            throw current_error(comm_.is_alone() ? name_ : fmt::format("{}: rank {}", name_, comm_.rank()));
        }
    }

    /// The same for `work` that calls the program's `visit`, whose exceptions stay as they are.
    template <class Item, class Work>
    void here_visiting(const std::function<void(const Item&)>& visit, Work&& work) const {
        const std::lock_guard lock(mutex_);
        bool is_visiting = false;
        try {
            work(std::function<void(const Item&)>([&](const Item& item) {
                is_visiting = true;
                visit(item);
                is_visiting = false;
            }));
        } catch (const std::exception&) {
            if (is_visiting) {
                throw;
            }
            here([] { throw; });
        }
    }

private:
    bool try_to_open(const std::filesystem::path& path, bool verifies, const Nodes& nodes, bool insists);
    void open_as_shared(ByteSpan shared, RecoveredFile* found, const Nodes& nodes);
    void take_stock(const Stored& stored, const Nodes& nodes);
    [[nodiscard]] std::size_t index_of(const VariableDefinition& stored) const;
    [[nodiscard]] TypedView view_of_number(std::size_t number) const;
    void check_open() const;
    void check_decodable(const std::string& variable);
    [[nodiscard]] std::string why_missing(const VariableDefinition& variable, const Box& gap) const;
    void check_written(const TypedView& typed, const Region& region, Missing missing);
    void start_to_fill();
    std::optional<Piece> piece_of(const Batch::Item& item, std::optional<std::size_t> step, Missing missing);
    void check_not_revoked(const Piece& piece);
    std::optional<StoredChunks> chunks_for(const Piece& piece);
    bool try_to_read(const StoredChunks& chunks, const Piece& piece);
    void get_undisturbed(const Piece& piece);
    std::optional<StoredChunks> locate(std::size_t number, const Box& box);
    void read(std::size_t number, const Box& box, std::byte* values);
    JournaledValues* journaled_for(const VariableDefinition& variable, const Box& box);
    std::optional<StoredChunks> locate_stored(const VariableDefinition& variable, const Box& box);
    bool catch_up(bool anyway = false);
    void read_filled(const VariableDefinition& variable, const Box& box, std::byte* values);
    void read_stored(const VariableDefinition& variable, const Box& box, std::byte* values);

    mutable std::recursive_mutex mutex_;
    std::string name_;
    std::filesystem::path path_;  ///< absolute, and through any links
    Communicator comm_;
    std::size_t threads_ = 1;
    std::optional<std::chrono::seconds> lost_time_of_close_;  ///< on rank 0
    FileInfo info_;
    Contents contents_;
    std::optional<SteadyFile> file_;
    std::optional<Overwrites> overwrites_;
    std::vector<Holding> holdings_;
    BlockRecords records_;
    std::set<std::string> decodable_;  ///< the variables whose filters are known to be there
    /// Its variables are numbered 2i for the schema's i-th, and 2i + 1 for that one's twin.
    std::optional<TwoPhaseReader> two_phase_;
    bool fills_ = false;  ///< the cells that nobody wrote, in all that it reads since a get asked for that
    Scratch scratch_;
    std::optional<FinalizeHook> hook_;
};

}  // namespace slabio::detail
