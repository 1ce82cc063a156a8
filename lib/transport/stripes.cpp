#include "transport/stripes.hpp"

#include <cstdlib>

#include "support/arithmetic.hpp"
#include "transport/mpi_file.hpp"

namespace slabio::detail {

std::size_t stripe_bytes_of(const PosixFile& file, FileSystem system) {
    // Only Lustre's driver knows more than `stat` does, and NFS's aborts where locks fail.
    if (system == FileSystem::lustre) {
        const std::string told =
            MpiFile(MPI_COMM_SELF, LibraryPath(file, ""), {}, MPI_MODE_RDONLY).hint("striping_unit");
        if (const std::size_t bytes = std::strtoull(told.c_str(), nullptr, 10); bytes > 0) {
            return bytes;
        }
    }
    constexpr std::size_t least_stripe_bytes = 256 * kibibyte;  // Anything less is just a client's buffer.
    const std::size_t bytes = is_local(system) ? 0 : file.block_bytes();
    return bytes >= least_stripe_bytes ? bytes : 0;
}

}  // namespace slabio::detail
