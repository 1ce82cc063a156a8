#include <fmt/format.h>

#include "cli/check/trial_file.hpp"
#include "cli/commands.hpp"
#include "cli/counted.hpp"
#include "cli/scratch_folder.hpp"
#include "cli/signals.hpp"
#include "comm/common_file_system.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "support/spelling.hpp"
#include "transport/stripes.hpp"

namespace slabio::cli {
namespace {

using namespace detail;

/// Prints on rank 0, and counts what slabio cannot do without.
class Findings {
public:
    explicit Findings(bool speaks) : speaks_(speaks) {}

    void say(std::string_view line) const {
        if (speaks_) {
            fmt::print("{}\n", line);
            static_cast<void>(std::fflush(stdout));  // The next probe may hang.
        }
    }
    void note(bool holds, std::string_view claim) const {
        say(fmt::format("  {:<4} {}", holds ? "yes" : "no", claim));
    }
    void require(bool holds, std::string_view claim) {
        say(fmt::format("  {:<4} {}", holds ? "yes" : "NO", claim));
        failures_ += holds ? 0 : 1;
    }
    [[nodiscard]] std::size_t failures() const { return failures_; }

private:
    bool speaks_;
    std::size_t failures_ = 0;
};

std::string_view advice_on_coherence(bool is_known, Visibility visibility) {
    if (visibility != Visibility::at_once) {
        return is_known
                   ? "  Set file.coherent = false: slabio would take this file system for coherent."
                   : "  Leave file.coherent at auto, which is false here. With true, data would be lost.";
    }
    return is_known
               ? "  Leave file.coherent at auto, which is true here."
               : "  file.coherent = auto is safe, and is false here. true saves some syncs: set it if the\n"
                 "  file system's manual promises what these few tries have seen.";
}

Peers peers_in(const Communicator& comm, const Nodes& nodes) {
    const bool is_peer =
        !comm.is_root() && (nodes.count > 1 ? nodes.is_first_here : comm.rank() + 1 == comm.size());
    return {comm, is_peer,
            static_cast<int>(comm.allreduce(is_peer ? static_cast<std::uint64_t>(comm.rank()) : 0, MPI_MAX))};
}

}  // namespace

void check(MPI_Comm parent, const std::string& directory) {
    catch_signals(Interruption::ends_the_process);
    const Communicator comm(parent);
    const Nodes nodes = nodes_of(comm);
    const Peers peers = peers_in(comm, nodes);
    const ScratchFolder folder(comm, directory, "slabio-check");
    const FileSystem system = common_file_system(comm, nodes, folder.path()).kind;
    Findings findings(comm.is_root());
    findings.say(fmt::format("{}: {}, from {} on {}", printable(directory),
                             printable(file_system_name(folder.path())), counted(nodes.ranks, "rank"),
                             counted(nodes.count, "node")));
    if (nodes.count == 1) {
        findings.say("This tells nothing of several nodes. For that, run it under mpiexec on two or more.");
    }

    findings.say("\nWhat slabio needs");
    findings.require(probe_visibility(peers, folder.path() / "bypassed", true) != Visibility::never,
                     "a node that reopens a file sees what another has synced");
    findings.require(probe_shared_pages(peers, folder.path() / "pages"),
                     "two nodes can write different bytes of one page");
    findings.require(probe_exclusive_creation(peers, folder.path() / "lock"),
                     "of two nodes that create one file at once, only one succeeds");
    std::string failure;
    try {
        write_and_verify(peers, folder.file());
    } catch (const Error& error) {
        failure = fmt::format(": {}", printable(error.what()));
    }
    findings.require(failure.empty(),
                     "a small file keeps a second writer out, reads back exactly, and verifies" + failure);

    findings.say("\nWhat it can do without");
    const Visibility visibility = probe_visibility(peers, folder.path() / "cached", false);
    findings.note(visibility == Visibility::at_once, "a node sees at once what another has written");
    findings.note(visibility <= Visibility::after_sync,
                  "it sees what another has synced, without reopening the file");
    findings.note(probe_flock(peers, folder.path() / "flock"), "flock on one node keeps the others out");

    findings.say(fmt::format(
        "\nA sync takes {:.1f} ms. Whether it outlasts a loss of power cannot be tried from here.",
        1000 * probe_sync_seconds(peers, folder.path() / "syncs")));
    findings.say("\nSettings");
    findings.say(advice_on_coherence(is_known_to_be_coherent(system), visibility));
    comm.on_root([&] {
        const std::size_t stripe =
            stripe_bytes_of(PosixFile(folder.path() / "syncs", PosixFile::Access::read));
        if (!is_local(system)) {
            findings.say(
                stripe > 0
                    ? fmt::format("  The file system tells of stripes of {} KiB, which slabio follows.",
                                  stripe / kibibyte)
                    : "  The file system tells of no stripes. If it has some, set mpi_hints.striping_unit.");
        }
    });
    if (findings.failures() > 0) {
        fail(ErrorCode::io, "{}: do not write here from several nodes: {} failed", directory,
             counted(findings.failures(), "check"));
    }
}

}  // namespace slabio::cli
