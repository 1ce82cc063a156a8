#include "transport/stripes.hpp"

#include <cstdlib>

#include "support/arithmetic.hpp"
#include "transport/mpi_file.hpp"

namespace slabio::detail {

std::size_t stripe_bytes_of(const PosixFile& file) {
    const FileSystem system = file_system_of(file.path_by_descriptor());
    if (system == FileSystem::lustre) {
        const std::string told =
            MpiFile(MPI_COMM_SELF, LibraryPath(file, ""), {}, MPI_MODE_RDONLY).hint("striping_unit");
        return std::strtoull(told.c_str(), nullptr, 10);
    }
    // On Lustre, NFS and SMB the block size follows the size of the client's requests, and not the layout.
    constexpr std::size_t least_stripe_bytes = 256 * kibibyte;  // Anything less is just a client's buffer.
    const bool has_blocks = system == FileSystem::gpfs || system == FileSystem::unknown;
    const std::size_t bytes = has_blocks ? file.block_bytes() : 0;
    return bytes >= least_stripe_bytes ? bytes : 0;
}

}  // namespace slabio::detail
