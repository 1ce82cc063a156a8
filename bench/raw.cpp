#include "bench/raw.hpp"

#include <fcntl.h>
#include <mpi.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <stdexcept>
#include <system_error>

#include "support/arena.hpp"
#include "support/arithmetic.hpp"
#include "transport/transport.hpp"

namespace slabio::bench {
namespace {

using detail::PosixFile;

/// Calls `visit(offset, bytes)` for this rank's part of the file, in large pieces.
template <class Byte, class Visit>
void for_each_piece(std::span<Byte> bytes, Visit visit) {
    const std::uint64_t size = bytes.size();
    std::uint64_t end = 0;
    MPI_Scan(&size, &end, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    constexpr std::size_t piece = 8 * detail::mebibyte;
    for (std::size_t done = 0; done < size; done += piece) {
        visit(end - size + done, bytes.subspan(done, std::min(piece, size - done)));
    }
}

/// `pages` are whole, and start on one in memory.
void write_direct(const std::filesystem::path& path, std::size_t offset, std::span<const std::byte> pages) {
    PosixFile cached = create_together(path);
    std::optional<PosixFile> uncached = cached.uncached();
    PosixFile& file = uncached ? *uncached : cached;
    // This also sets the size: the system lets writes run side by side only if they need no new room.
    if (const int error =
            posix_fallocate(file.descriptor(), static_cast<off_t>(offset), static_cast<off_t>(pages.size()));
        error != 0) {
        throw std::system_error(error, std::generic_category(), "cannot reserve room in " + path.string());
    }
    MPI_Barrier(MPI_COMM_WORLD);
    std::atomic<std::size_t> next = 0;
    const auto write_pieces = [&] {
        constexpr std::size_t piece = 2 * detail::mebibyte;
        for (std::size_t done = 0; (done = next.fetch_add(piece)) < pages.size();) {
            file.write(offset + done, pages.subspan(done, std::min(piece, pages.size() - done)));
        }
    };
    auto other = std::async(std::launch::async, write_pieces);
    write_pieces();
    other.get();
    file.sync();
}

}  // namespace

PosixFile create_together(const std::filesystem::path& path) {
    if (world_rank() == 0) {
        const PosixFile created(path, PosixFile::Access::write_or_create);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return {path, PosixFile::Access::write};
}

Contender raw(std::span<const std::byte> bytes, Tuning tuning) {
    const auto write = [bytes, tuning](const std::filesystem::path& path) {
        PosixFile file = create_together(path);
        for_each_piece(bytes, [&](std::size_t offset, detail::ByteSpan piece) {
            file.write(offset, piece);
            if (tuning == Tuning::best) {
                file.start_writeback();
            }
        });
        file.sync();
    };
    const auto check = [bytes](const std::filesystem::path& path) {
        const PosixFile file(path, PosixFile::Access::read);
        for_each_piece(bytes, [&](std::size_t offset, detail::ByteSpan piece) {
            if (!std::ranges::equal(file.read(offset, piece.size()), piece)) {
                throw std::runtime_error("its bytes differ");
            }
        });
    };
    return {tuning == Tuning::best ? "raw-tuned" : "raw", ".raw", write, check};
}

Contender raw_direct(std::span<const std::byte> bytes) {
    const std::size_t size =
        detail::round_up(std::max<std::size_t>(bytes.size(), 1), detail::system_page_bytes());
    const auto copy = std::make_shared<detail::SharedBytes>();
    const auto offset = [size] {
        std::uint64_t end = 0;
        MPI_Scan(&size, &end, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
        return end - size;
    };
    const auto prepare = [=](const std::filesystem::path& /*path*/) {
        *copy = detail::Arena(size).take(size);
        std::ranges::copy(bytes, copy->get());
    };
    const auto check = [=](const std::filesystem::path& path) {
        const std::size_t begin = offset();
        const PosixFile file(path, PosixFile::Access::read);
        file.read_or_zeros(begin, {copy->get(), size});
        if (!std::ranges::equal(bytes, std::span(std::exchange(*copy, {}).get(), bytes.size())) ||
            file.size() < begin + size) {
            throw std::runtime_error("its bytes differ");
        }
    };
    return {"raw-direct", ".raw",
            [=](auto& path) {
                write_direct(path, offset(), {copy->get(), size});
            },
            check, prepare};
}

std::vector<Contender> raw_writers(std::span<const std::byte> bytes) {
    return {raw(bytes), raw(bytes, Tuning::best), raw_direct(bytes)};
}

void read_raw(const std::filesystem::path& path, std::span<std::byte> bytes) {
    const PosixFile file(path, PosixFile::Access::read);
    for_each_piece(bytes, [&](std::size_t offset, std::span<std::byte> piece) {
        if (file.read(offset, piece) < piece.size()) {
            throw std::runtime_error("the raw file is cut short");
        }
    });
}

}  // namespace slabio::bench
