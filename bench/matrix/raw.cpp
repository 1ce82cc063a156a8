#include <mpi.h>

#include <algorithm>
#include <stdexcept>

#include "bench/matrix/contenders.hpp"
#include "support/arithmetic.hpp"
#include "support/posix_file.hpp"

namespace slabio::bench {
namespace {

using detail::PosixFile;

/// Calls `visit(offset, bytes)` for this rank's part of the file, in large pieces.
template <class Visit>
void for_each_piece(const Kernel& kernel, Visit visit) {
    const detail::ByteSpan bytes = std::as_bytes(kernel.values());
    const std::uint64_t size = bytes.size();
    std::uint64_t end = 0;
    MPI_Scan(&size, &end, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    constexpr std::size_t piece = 8 * detail::mebibyte;
    for (std::size_t done = 0; done < size; done += piece) {
        visit(end - size + done, bytes.subspan(done, std::min(piece, size - done)));
    }
}

}  // namespace

Contender raw(const Kernel& kernel) {
    const auto write = [&kernel](const std::filesystem::path& path) {
        PosixFile file(path, PosixFile::Access::write_or_create);
        for_each_piece(kernel,
                       [&](std::size_t offset, detail::ByteSpan bytes) { file.write(offset, bytes); });
        file.sync();
    };
    const auto check = [&kernel](const std::filesystem::path& path) {
        const PosixFile file(path, PosixFile::Access::read);
        for_each_piece(kernel, [&](std::size_t offset, detail::ByteSpan bytes) {
            const detail::Bytes stored = file.read(offset, bytes.size());
            if (!std::equal(stored.begin(), stored.end(), bytes.begin(), bytes.end())) {
                throw std::runtime_error("its bytes differ");
            }
        });
    };
    return {"raw", ".raw", write, check};
}

}  // namespace slabio::bench
