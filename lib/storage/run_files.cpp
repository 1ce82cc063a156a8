#include "storage/run_files.hpp"
#include "transport/mpi_file.hpp"

namespace slabio::detail {
namespace {

/// A direct write waits for the disk, so shorter ones are faster through the page cache.
constexpr std::size_t least_direct_bytes = 512 * kibibyte;

bool is_on_one_machine(const Destination& destination) {
    return is_local(destination.file_system) && destination.is_coherent;
}

/// A transport for the file that `posix` writes to, as the settings ask for it. Null if that is `posix`
/// itself. Does not communicate.
std::unique_ptr<ByteTransport> open_transport(const Settings& settings, Transport chosen,
                                              PosixTransport& posix, std::string_view driver_prefix,
                                              bool is_local) {
    if (chosen == Transport::mpiio) {
        return std::make_unique<MpiFile>(MPI_COMM_SELF, LibraryPath(posix.file(), driver_prefix),
                                         settings.mpi_hints, MPI_MODE_RDWR);
    }
    auto uncached = chosen == Transport::direct ? posix.file().uncached() : std::nullopt;
    if (!uncached) {
        return nullptr;
    }
    const bool was_asked_for = settings.write.transport == Transport::direct;
    return std::make_unique<DirectTransport>(std::move(*uncached), posix,
                                             was_asked_for ? 1 : least_direct_bytes, is_local);
}

}  // namespace

HeldFiles::HeldFiles(const Destination& destination, const std::shared_ptr<PosixFile>& own)
    : file(own ? own : std::make_shared<PosixFile>(hold_same_file(destination.path, destination.file))),
      journal(hold_same_file(journal_path(destination.path), destination.journal)) {
    if (const LeaseTerms& terms = destination.lease; terms.token != 0) {
        lease =
            std::make_unique<LeaseGuard>(hold_same_file(lock_path(destination.path), terms.lock_file), terms);
    }
    if (!own && is_local(destination.file_system)) {
        lock = share_lock_on(journal);
    }
}

RunFiles::RunFiles(const Destination& destination, const HeldFiles& held, const Seat& seat, Transport chosen,
                   const RecordedTable& table, const Settings& settings)
    : posix(seat.rank == 0 ? held.file
                           : std::make_shared<PosixFile>(held.file->reopened(PosixFile::Access::write)),
            is_on_one_machine(destination)),
      journal(held.journal.reopened(PosixFile::Access::write), destination.id,
              {destination.run, seat.ranks, seat.committers}, seat.number, seat.rank, table),
      other_transport_(open_transport(settings, chosen, posix, destination.driver_prefix,
                                      is_on_one_machine(destination))) {
    if (!destination.is_coherent) {
        for (const PosixFile* file : {&std::as_const(posix.file()), &journal.file()}) {
            file->refresh();
            file->bypass_cache();
        }
    }
    if (seat.is_committer()) {
        journal.write_mark();  // A later one then needs no room on a full disk.
    }
    if (seat.rank == 0) {
        applier.emplace(posix, journal, destination.is_coherent,
                        settings.file.coherent.value_or(is_known_to_be_coherent(destination.file_system)));
    }
}

}  // namespace slabio::detail
