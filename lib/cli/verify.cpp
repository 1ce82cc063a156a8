#include <optional>

#include <slabio/verify.hpp>

#include "cli/commands.hpp"
#include "cli/counted.hpp"
#include "cli/json.hpp"
#include "cli/printing.hpp"
#include "cli/progress_bar.hpp"
#include "support/fail.hpp"

namespace slabio::cli {
namespace {

const char* name_of(Flaw::Kind kind) {
    constexpr std::array names{"missing", "corrupt", "unreadable"};
    return names.at(static_cast<std::size_t>(kind));
}

Json findings_as_json(const Verification& found) {
    Json flaws = Json::array();
    for (const Flaw& flaw : found.flaws) {
        flaws.push_back({{"kind", name_of(flaw.kind)},
                         {"variable", flaw.variable},
                         {"start", cli::to_json(flaw.box.start)},
                         {"count", cli::to_json(flaw.box.count)},
                         {"cells", flaw.cells},
                         {"cause", flaw.cause}});
    }
    return {{"sound", found.sound()},
            {"state", state_name(found.info.state)},
            {"checked_cells", found.checked_cells},
            {"unchecked_cells", found.unchecked_cells},
            {"damage", found.info.damage},
            {"flaws", flaws}};
}

void print_findings(const Verification& found, const std::string& file) {
    for (const std::string& damage : found.info.damage) {
        print_line("{}", damage);
    }
    for (const Flaw& flaw : found.flaws) {
        const std::string why = flaw.kind == Flaw::Kind::corrupt ? "the checksum differs" : flaw.cause;
        print_line("{}: \"{}\" {}{}{}{}", name_of(flaw.kind), flaw.variable, to_string(flaw.box),
                   flaw.cells < flaw.box.cells() ? fmt::format(", {} of its cells", flaw.cells) : "",
                   why.empty() ? "" : ": ", why);
    }
    fmt::print("{}: {}{} cells have their checksums", detail::printable(file),
               found.sound() ? "ok: complete, and " : "", found.checked_cells);
    if (found.unchecked_cells > 0) {
        fmt::print("; {} more were read, but have none to check", found.unchecked_cells);
    }
    fmt::print("{}\n",
               found.info.state == FileState::open ? "; it is not closed, and needs its journal" : "");
}

}  // namespace

void verify(MPI_Comm comm, const std::string& file, bool json, bool progress) {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    std::optional<ProgressBar> bar;
    std::size_t shown = 0;
    const Verification found = slabio::verify(comm, file, [&](std::size_t done, std::size_t total) {
        if (!bar) {
            bar.emplace("verifying", total, rank == 0 && (progress || ProgressBar::suits(total)));
        }
        bar->advance(done - std::exchange(shown, done));
    });
    bar.reset();
    if (rank == 0) {
        json ? print(findings_as_json(found)) : print_findings(found, file);
        static_cast<void>(std::fflush(stdout));  // before the verdict on stderr
    }
    if (!found.sound()) {
        const auto missing =
            static_cast<std::size_t>(std::ranges::count(found.flaws, Flaw::Kind::missing, &Flaw::kind));
        const std::size_t bad = found.flaws.size() - missing;
        const auto regions = [](std::size_t count, const std::string& kind) {
            return count == 0 ? "" : counted(count, kind + " region");
        };
        detail::fail(bad > 0 ? ErrorCode::bad_file : ErrorCode::missing_data, "{}: {}{}{}", file,
                     regions(bad, "bad"), bad > 0 && missing > 0 ? " and " : "", regions(missing, "missing"));
    }
}

}  // namespace slabio::cli
