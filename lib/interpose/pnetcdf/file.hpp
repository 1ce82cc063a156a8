#pragma once

#include "interpose/pnetcdf/held_puts.hpp"
#include "interpose/pnetcdf/requests.hpp"
#include "interpose/served_file.hpp"

namespace slabio::interpose::pnetcdf {

/// A classic file that a program writes through PnetCDF. The functions that give an `int` stand for
/// PnetCDF's of that name.
///
/// The shadow never has a record, never fills, and is never in independent mode, so this keeps those three.
class File final : public ServedFile {
public:
    /// Collective. Until `create` or `reopen` has succeeded, only `release` may follow.
    File(const char* path, int mode, MPI_Comm comm, MPI_Info info);
    void create();
    /// If it is given a reason, a file that is not slabio's is a `Lack`.
    void reopen(const char* why_not_foreign);

    [[nodiscard]] bool has(int id) const { return id >= 0 && std::cmp_less(id, variables_.size()); }
    Variable& at(int id) { return variables_[static_cast<std::size_t>(id)]; }

    /// Collective. Before a call that slabio cannot serve.
    [[noreturn]] void lack(const std::string& why);
    /// Before a call that may change the shadow's definitions.
    void note_change() { has_changes_ = true; }
    int redef();
    int enddef(MPI_Offset header_room, const std::function<int()>& end_shadows);
    int def_var(const char* name, nc_type type, int count, const int* dimensions, int* id);
    int set_fill(int mode, int* old_mode);
    int def_var_fill(int id, int has_no_fill, const void* value);
    int inq_var_fill(int id, int* has_no_fill, void* value);
    int inq_dim(int id, char* name, MPI_Offset* length);
    int inq_path(int* length, char* path) const;
    int inq_size(bool of_puts, MPI_Offset* bytes) const;
    /// The stock file that knows where the values lie.
    int ncid_for_offsets();

    int begin_indep_data();
    int end_indep_data();
    int sync_numrecs();
    int sync();
    /// Before the program opens the file a second time.
    void show_to_others();

    int transfer(const Transfer& transfer);
    int transfer_many(const Transfer& transfers);
    int wait(bool is_collective, int count, int* ids, int* statuses);
    int fill_var_rec(int id, MPI_Offset record);
    Requests& requests() { return requests_; }
    /// The status of a blocking put or get, as far as the file's mode decides it.
    [[nodiscard]] int check_mode(bool is_collective) const;

    /// Collective. Closes the writer; unless it `aborts`, it publishes first.
    int close(bool aborts);
    /// Collective. Replaces the shadow by a stock file with the same ncid and state.
    void hand_over();
    /// Collective. Lets go of MPI and of the shadow.
    void release();

private:
    [[nodiscard]] bool has_records() const;
    void add_variable(int id, bool has_no_fill);
    Definitions describe_shadow();
    Definitions read_file(const char* why_not_foreign);
    void publish();
    void take_in() override;
    /// Collective. Starts a call, and gives the writer the records that any rank has, and the held puts.
    Note meet(Call call, Note own = {});
    void add_records(std::size_t count);
    void open_as_stock(bool exists);

    int prepare(const Transfer& transfer, Request& request);
    int take_values(Request& request, bool must_copy);
    void put_all_of(std::span<const Request> requests, const Note& own);
    int complete(std::span<Request> requests, bool is_collective);
    void put_alone(const Request& request);
    void put_among_all(const Request& request);
    void fill_records(int id, std::size_t first, std::size_t count);
    int get(Request& request);
    void read(int id, const Cells& cells, std::byte* values);
    void read_box(int id, const StridedBox& cells, std::byte* values);

    std::optional<LocalFile> shadow_;
    std::optional<LocalFile> on_disk_;  ///< the file itself, once it is needed, until the definitions change
    std::vector<Variable> variables_;
    Requests requests_;
    HeldPuts held_;
    bool is_defining_ = true;
    bool is_independent_ = false;
    bool fills_ = false;
    bool is_synced_ = true;
    std::size_t records_ = 0;                  ///< that this rank knows of
    std::size_t steps_ = 0;                    ///< that the writer has
    std::array<MPI_Offset, 2> bytes_moved_{};  ///< by gets, and by puts
};

}  // namespace slabio::interpose::pnetcdf
