#include "cli/check/probes.hpp"

#include <algorithm>
#include <chrono>
#include <memory>

#include "journal/journal_layout.hpp"
#include "support/arithmetic.hpp"
#include "support/file_system.hpp"
#include "support/median.hpp"

namespace slabio::cli {
namespace {

using namespace detail;

constexpr std::size_t probe_bytes = 256 * kibibyte;
constexpr std::size_t rounds = 8;

/// A new file of zeros, open on rank 0 and its peers, and read by each.
std::unique_ptr<PosixFile> open_together(const Peers& peers, const std::filesystem::path& path,
                                         bool bypasses_caches, std::size_t size = probe_bytes) {
    std::unique_ptr<PosixFile> file;
    const Bytes identity = peers.comm.from_root([&] {
        file = std::make_unique<PosixFile>(path, PosixFile::Access::write_or_create);
        file->write(0, Bytes(size));
        file->sync();
        const FileIdentity own = file_identity_of(*file);
        const ByteSpan bytes = std::as_bytes(std::span(&own, 1));
        return Bytes(bytes.begin(), bytes.end());
    });
    peers.comm.all_or_none([&] {
        if (Decoder decoder(identity); peers.is_peer) {
            file = std::make_unique<PosixFile>(
                hold_same_file(path, take_fields<FileIdentity>(decoder)).reopened(PosixFile::Access::write));
        }
        if (file && bypasses_caches) {
            file->bypass_cache();
        }
        if (file) {
            static_cast<void>(file->read(0, size));
        }
    });
    return file;
}

/// Collective. Runs `test`, and tells whether it held on all ranks.
bool holds_on_all(const Communicator& comm, const std::function<bool()>& test) {
    bool holds = true;
    comm.all_or_none([&] { holds = test(); });
    return comm.allreduce(holds ? 1 : 0, MPI_MIN) == 1;
}

/// Collective. Runs `step` on the ranks that `take_part`.
void on_some(const Communicator& comm, bool take_part, const std::function<void()>& step) {
    comm.all_or_none(take_part ? step : [] {});
}

Visibility visibility_in_file_of(std::size_t size, const Peers& peers, const std::filesystem::path& path,
                                 bool bypasses_caches) {
    const Communicator& comm = peers.comm;
    const std::unique_ptr<PosixFile> file = open_together(peers, path, bypasses_caches, size);
    Visibility worst = Visibility::at_once;
    for (std::size_t round = 1; round <= rounds; ++round) {
        // The last rounds make the file longer, and so try its size too.
        const std::size_t offset = round + 2 > rounds ? round * size : 100;
        const Bytes bytes(1000, static_cast<std::byte>(round));
        const bool writes = comm.rank() == (round % 2 == 0 ? 0 : peers.last);
        const auto needs_at_least = [&](Visibility next) {
            const bool is_seen =
                holds_on_all(comm, [&] { return !file || file->read(offset, bytes.size()) == bytes; });
            worst = is_seen ? worst : std::max(worst, next);
        };
        on_some(comm, writes, [&] { file->write(offset, bytes); });
        needs_at_least(Visibility::after_sync);
        on_some(comm, writes, [&] { file->sync(); });
        needs_at_least(Visibility::after_reopening);
        on_some(comm, file != nullptr, [&] { file->refresh(); });
        needs_at_least(Visibility::never);
    }
    return worst;
}

}  // namespace

// Some clients cache a small file in a way of its own.
Visibility probe_visibility(const Peers& peers, const std::filesystem::path& path, bool bypasses_caches) {
    const Visibility in_small_file =
        visibility_in_file_of(page_bytes, peers, path.string() + "-small", bypasses_caches);
    return std::max(in_small_file, visibility_in_file_of(probe_bytes, peers, path, bypasses_caches));
}

bool probe_shared_pages(const Peers& peers, const std::filesystem::path& path) {
    const Communicator& comm = peers.comm;
    const std::unique_ptr<PosixFile> file = open_together(peers, path, true);
    const std::size_t place = static_cast<std::size_t>(comm.rank()) % probe_bytes;
    const Bytes mark{std::byte{1}};
    on_some(comm, file != nullptr, [&] { file->write(place, mark); });
    on_some(comm, file != nullptr, [&] { file->sync(); });
    return holds_on_all(comm, [&] { return !file || (file->refresh(), file->read(place, 1) == mark); });
}

double probe_sync_seconds(const Peers& peers, const std::filesystem::path& path) {
    std::vector<double> seconds{0};
    peers.comm.on_root([&] {
        PosixFile file(path, PosixFile::Access::write_or_create);
        for (seconds.clear(); seconds.size() < rounds;) {
            const auto start = std::chrono::steady_clock::now();
            file.write(0, Bytes(page_bytes));
            file.sync();
            seconds.push_back(
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
        }
    });
    return median_of(seconds);
}

bool probe_flock(const Peers& peers, const std::filesystem::path& path) {
    const std::unique_ptr<PosixFile> file = open_together(peers, path, false);
    return holds_on_all(
               peers.comm,
               [&] { return !peers.comm.is_root() || file->try_lock(PosixFile::Lock::exclusive); }) &&
           holds_on_all(peers.comm,
                        [&] { return !peers.is_peer || !file->try_lock(PosixFile::Lock::exclusive); });
}

bool probe_exclusive_creation(const Peers& peers, const std::filesystem::path& path) {
    bool has_one_winner = true;
    for (std::size_t round = 0; round < rounds; ++round) {
        bool wins = false;
        on_some(peers.comm, peers.is_peer || peers.comm.is_root(),
                [&] { wins = PosixFile::create_new(path.string() + std::to_string(round)).has_value(); });
        has_one_winner = peers.comm.allreduce(wins ? 1 : 0, MPI_SUM) == 1 && has_one_winner;
    }
    return has_one_winner;
}

}  // namespace slabio::cli
