#pragma once

#include "interpose/netcdf/definitions.hpp"
#include "interpose/served_file.hpp"

namespace slabio::interpose::netcdf {

/// A parallel NetCDF-4 file. Its shadow is a diskless one.
class File final : public ServedFile {
public:
    /// The arguments of a put or a get.
    struct Request {
        int group;
        int variable;
        const std::size_t* start;
        const std::size_t* count;
        const std::ptrdiff_t* stride;
        nc_type type;  ///< in memory
    };

    /// Collective. Until `create` or `reopen` has succeeded, only `release` may follow.
    File(const char* path, int mode, MPI_Comm comm, MPI_Info info);
    void create();
    /// If it is given a reason, a file that is not slabio's is a `Lack`.
    void reopen(const char* why_not_foreign);

    using ServedFile::is_published;
    [[nodiscard]] bool is_published(int group, int variable) const;

    /// Before a call that may change the shadow's definitions.
    void begin_change();
    /// Collective. Before a call that slabio cannot serve.
    [[noreturn]] void lack(const std::string& why);
    int redef();
    int enddef();
    int sync();
    /// As the program has said, or a filter has.
    void set_access(int group, int variable, int access);
    /// Of an unlimited dimension that is published.
    std::optional<std::size_t> length_of(int dimension);
    /// Of a new variable with one dimension. Stock clips it to the length that it has last told or read.
    void clip_default_chunk(int group, int variable, int dimension);

    int put(Request request, const void* values);
    int get(Request request, void* values);

    /// Collective. Closes the writer; unless it `aborts`, it publishes first. A second call does nothing.
    void close(bool aborts);
    /// Collective. Gives the ncid of a stock file in the shadow's state.
    int hand_over();
    /// Collective. Lets go of MPI, and of all that the shadow holds but its ncid.
    void release();

private:
    enum class Phase { data, defining, unknown };
    struct Variable : Numbered {
        nc_type type = NC_NAT;  ///< NC_NAT until it is published
        int access = NC_INDEPENDENT;
        std::vector<std::byte> fill{};
        bool is_inherited = false;
        std::optional<int> unlimited{};  ///< its first dimension, if that is
        std::size_t rows = 0;            ///< in that; NetCDF lets each variable have its own number
    };

    [[nodiscard]] bool is_classic() const { return (mode_ & NC_CLASSIC_MODEL) != 0; }
    void make_shadow();
    Definitions read_file(const char* why_not_foreign);
    void pay_enddef();
    bool is_defining();
    void publish();
    void take_in() override;
    void close_writer(bool is_for_stock);
    [[nodiscard]] std::vector<Box> holes_to_fill(const Variable& variable,
                                                 const Definitions::Variable& defined,
                                                 bool is_for_stock) const;

    Variable& variable_at(int group, int variable);
    Variable& prepare(Request& request);
    int select(const Request& request, const Variable& variable, bool puts, StridedBox& cells);
    void grow(Variable& variable, std::size_t rows);
    int convert(const void* from, nc_type from_type, void* to, nc_type to_type, std::size_t count,
                const Variable& variable) const;

    const NC_Dispatch* stock_ = nullptr;

    Phase phase_ = Phase::defining;
    /// The shadow's own nc_enddef takes long, so it waits until a definition depends on it.
    bool owes_enddef_ = false;
    bool is_closed_ = false;
    std::vector<std::vector<Variable>> variables_;  ///< by group and id
    std::size_t variable_count_ = 0;
    std::map<int, Dimension> unlimited_;
    std::map<int, std::size_t> told_lengths_;
    std::vector<std::byte> converted_;
};

}  // namespace slabio::interpose::netcdf
