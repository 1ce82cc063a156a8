#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdio>

#include <slabio/reader.hpp>

#include "cli/commands.hpp"
#include "cli/counted.hpp"
#include "cli/signals.hpp"
#include "cli/tune/disk_trials.hpp"
#include "cli/tune/output_file.hpp"
#include "cli/tune/report_json.hpp"
#include "comm/nodes.hpp"
#include "journal/journal.hpp"
#include "settings/layers.hpp"
#include "settings/sources.hpp"
#include "support/arithmetic.hpp"
#include "support/fail.hpp"
#include "support/paths.hpp"
#include "support/spelling.hpp"
#include "writer/agreement.hpp"

namespace slabio::cli {
namespace tuning {
namespace {

void check_output(const TuneOptions& options) {
    if (options.output == "-") {
        return;
    }
    if (!options.like.empty()) {
        std::error_code absent;
        if (std::filesystem::equivalent(options.like, options.output, absent) ||
            detail::journal_path(detail::real_path(options.like)) == detail::real_path(options.output)) {
            detail::fail(ErrorCode::invalid_argument, "{}: the output is the file of --like, or its journal",
                         options.output);
        }
    }
    check_can_replace(options.output);
}

/// Sets the report's workload, and gives the chunks that its largest array has in a file.
Shape describe_workload(const TuneOptions& options, const std::optional<Reader>& like, Report& report) {
    const auto format_or = [&](Format usual) {
        const Format asked = options.format != Format::automatic ? options.format : report.base.file.format;
        return asked != Format::automatic ? asked : usual;
    };
    if (!like) {
        const VariableDefinition array{{"array", options.type, options.shape}};
        report.workload = workload_of({array}, options.hints, format_or(Format::netcdf4));
        return {};
    }
    const Reader& reader = *like;
    report.workload = detail::at(options.like, [&] {
        return workload_of(reader.schema().variables(), options.hints, format_or(reader.info().format));
    });
    return reader.chunks(*reader.schema().find_variable(report.workload.arrays[0].name));
}

/// Collective.
Site site_of(const detail::Communicator& comm, const ScratchFolder& folder) {
    const detail::Nodes nodes = detail::nodes_of(comm);
    Site site{nodes.ranks, nodes.count, comm.allreduce(folder.has_stripes() ? 1 : 0, MPI_MIN) != 0};
    std::uint64_t system = 0;
    bool has_direct = true;
    comm.on_root([&] {
        system = static_cast<std::uint64_t>(detail::file_system_of(folder.path()));
        const detail::PosixFile probe(folder.file(), detail::PosixFile::Access::write_or_create);
        has_direct = probe.uncached().has_value();
        probe.remove();
    });
    site.file_system = static_cast<detail::FileSystem>(comm.allreduce(system, MPI_MAX));
    site.has_direct = comm.allreduce(has_direct ? 1 : 0, MPI_MIN) != 0;
    return site;
}

/// Collective. Buffers and the system's cache may each hold a sample, and chunks may pad it.
std::size_t most_sample_bytes(const detail::Communicator& comm, const ScratchFolder& folder,
                              const Site& site) {
    constexpr std::size_t most_bytes_a_rank = 256 * detail::mebibyte;
    const auto memory = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
    return comm.allreduce(
        std::min({most_bytes_a_rank * site.ranks, memory / 16 * site.nodes, folder.free_bytes() / 8}),
        MPI_MIN);
}

void warn_of_overrides(const Report& report, const detail::Entries& environment) {
    for (const Contender& contender : report.findings.contenders) {
        for (const detail::Entry& entry : environment) {
            const std::string key = detail::lower_case(fmt::format("{}", fmt::join(entry.path, ".")));
            if (contender.chosen && key == contender.candidate.key) {
                fmt::print(stderr, "slabio: unset {}, or it will override the file's {}\n", entry.place, key);
            }
        }
    }
}

void deliver(const Report& report, const TuneOptions& options) {
    if (options.output == "-") {
        fmt::print("{}", settings_text(report));
        return;
    }
    options.json ? print(comparison_json(report)) : fmt::print("{}", comparison_text(report));
    if (std::fflush(stdout) != 0) {
        detail::fail(ErrorCode::io, "cannot write to the standard output");
    }
    replace_file(options.output, settings_text(report));
    if (options.json) {  // Open MPI 5.0's launcher could move a piece of it to the next line on stderr.
        return;
    }
    const auto changes = std::ranges::count(report.findings.contenders, true, &Contender::chosen);
    fmt::print(stderr, "slabio: wrote {}, with {} changed{}\n", options.output,
               counted(static_cast<std::size_t>(changes), "setting"),
               report.findings.base_seconds.empty() ? "; the time was too short to measure any" : "");
}

}  // namespace
}  // namespace tuning

void tune(MPI_Comm parent, const TuneOptions& options) {
    using namespace tuning;
    const auto start = DiskTrials::Clock::now();
    catch_signals(Interruption::is_noted);
    const detail::Communicator comm(parent);
    Report report{options.directory};
    report.base = detail::shared_settings(comm, {.config_file = options.config});
    for (const auto& [key, value] : options.overrides) {
        detail::set_key(report.base, std::nullopt, key, value);
    }
    detail::Entries environment;
    comm.on_root([&] {
        check_output(options);
        if (const auto file = detail::settings_file(options.config); !file.empty()) {
            report.sources.push_back(file.string());
        }
        environment = detail::read_environment();
        for (const detail::Entry& entry : environment) {
            report.sources.push_back(entry.place);
        }
        for (const auto& [key, value] : options.overrides) {
            report.sources.push_back(fmt::format("{} = {}", key, value));
        }
        detail::clear_environment();  // It is in the base now, and would override every candidate.
    });
    std::optional<Reader> like;
    if (!options.like.empty()) {
        like.emplace(comm.handle(), options.like);
    }
    const Shape known_chunks = describe_workload(options, like, report);
    comm.all_or_none([&] { static_cast<void>(report.workload.chunks(report.base)); });
    {
        const ScratchFolder folder(comm, options.directory, "slabio-tune");
        report.site = site_of(comm, folder);
        const CompressionSettings& compression = report.base.compression;
        report.site.has_real_values =
            like && (compression.codec != Codec::none || compression.significant_bits > 0);
        DiskTrials trials(comm, folder, report.workload,
                          Payload(report.site.has_real_values ? &*like : nullptr), start, options.seconds);
        const SizedSample sized =
            size_sample(trials, report.workload, report.base, most_sample_bytes(comm, folder, report.site),
                        report.site.ranks);
        report.sample = sized.sample;
        report.findings =
            search(trials, sized, report.base,
                   candidates_for(report.workload, sized.sample, report.base, report.site, known_chunks));
        trials.finish();
    }
    comm.on_root([&] {
        deliver(report, options);
        warn_of_overrides(report, environment);
    });
}

}  // namespace slabio::cli
