// Where the values of a put or a get lie in the program's memory.
#pragma once

#include "interpose/pnetcdf/cells.hpp"

namespace slabio::interpose::pnetcdf {

/// Bytes that are not zeroed first.
using Bytes = std::unique_ptr<std::byte[]>;  // NOLINT(modernize-avoid-c-arrays)
inline Bytes make_bytes(std::size_t count) {
    return Bytes(new std::byte[count]);
}

MPI_Datatype datatype_of(Type type);

struct Buffer {
    /// Checks the arguments as stock does, and gives its status.
    int describe(const Transfer& transfer, Type stored, const Cells& cells, Format format);

    /// Whether the values lie end to end, in the order of the cells.
    [[nodiscard]] bool is_dense() const { return !datatype && imap.empty(); }
    /// Copies the values to `dense` or from it, in the type that they have in memory. It sends them to this
    /// same rank of `comm`.
    void copy(std::byte* dense, const Cells& cells, bool to_dense, MPI_Comm comm) const;

    void* address = nullptr;
    Type type = Type::character;
    MPI_Datatype element = MPI_DATATYPE_NULL;  ///< C's name for that
    std::shared_ptr<MPI_Datatype> datatype{};  ///< a copy of the program's, if that is a derived one
    MPI_Offset items = -1;                     ///< of that
    std::vector<MPI_Offset> imap{};
};

}  // namespace slabio::interpose::pnetcdf
