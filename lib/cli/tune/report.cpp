#include "cli/tune/report.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "cli/counted.hpp"
#include "settings/print.hpp"
#include "support/arithmetic.hpp"
#include "support/median.hpp"

namespace slabio::cli::tuning {
namespace {

std::string in_units(double bytes) {
    constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB"};
    std::size_t unit = 0;
    for (; bytes >= 1000 && unit + 1 < units.size(); ++unit) {
        bytes /= detail::kibibyte;
    }
    return fmt::format("{:.3g} {}", bytes, units.at(unit));
}

std::string arrays_in_words(const Workload& workload) {
    const Array& largest = workload.arrays[0];
    const std::size_t others = workload.arrays.size() - 1;
    return fmt::format("{} {}{}, {}", to_string(largest.shape), to_string(largest.type),
                       others > 0 ? fmt::format(" and {}", counted(others, "more array")) : "",
                       in_units(workload.bytes()));
}

std::string heading_of(const Report& report) {
    const Array& largest = report.sample.arrays[0];
    std::string text = fmt::format("Arrays:  {}, as {}\n", arrays_in_words(report.workload),
                                   to_string(report.workload.format));
    if (report.sample.bytes() < report.workload.bytes()) {
        text += fmt::format("Sample:  {}\n", arrays_in_words(report.sample));
    }
    text += fmt::format(
        "Blocks:  {}, {}\n", to_string(largest.block),
        largest.hints.block.empty() ? "for want of --block" : "and the program gives its block hint");
    text += fmt::format("Job:     {} on {}, writing in {}\n", counted(report.site.ranks, "rank"),
                        counted(report.site.nodes, "node"), report.directory);
    return text + fmt::format("Base:    slabio's defaults{}{}\n", report.sources.empty() ? "" : ", then ",
                              fmt::join(report.sources, ", "));
}

std::string row_of(const std::string& label, const std::vector<double>& seconds, double bytes,
                   const std::string& remark) {
    std::string row = fmt::format("  {:<30} ", label);
    if (!seconds.empty()) {
        const double median = detail::median_of(seconds);
        row +=
            fmt::format("{:8.4f} s ({:.4f} to {:.4f}, {:>7}) {:>10}/s  ", median, std::ranges::min(seconds),
                        std::ranges::max(seconds), counted(seconds.size(), "run"), in_units(bytes / median));
    }
    row += remark;
    return row.erase(row.find_last_not_of(' ') + 1) + "\n";
}

std::string table_for(const Report& report, const std::string& key) {
    const std::vector<double>& base = report.findings.base_seconds;
    const double bytes = report.sample.bytes();
    std::string text = fmt::format("{}: {}\n", key, reason_for(report, key));
    std::string label = value_in(report.base, key) + " (base)";
    if (const Shape chunks = report.workload.chunks(report.base)[0];
        key == "chunking.size" && !chunks.empty()) {
        label = fmt::format("{} (base: {})", value_in(report.base, key), to_string(chunks));
    }
    const auto ratio = [&](std::size_t file_bytes) {
        return file_bytes > 0 && key.starts_with("compression.")
                   ? fmt::format("{:.2f} to 1  ", bytes / static_cast<double>(file_bytes))
                   : "";
    };
    text += row_of(label, base, bytes,
                   base.empty() ? "not tried: no time" : ratio(report.findings.base_file_bytes));
    for (const Contender& contender : report.findings.contenders) {
        const Candidate& candidate = contender.candidate;
        if (candidate.key != key) {
            continue;
        }
        const std::string change =
            contender.seconds.empty()
                ? ""
                : fmt::format("{:+4.0f}% time  ", -100 * judge(base, contender.seconds).gain);
        text += row_of(candidate.value + (candidate.origin.empty() ? "" : " (" + candidate.origin + ")"),
                       contender.seconds, bytes, change + ratio(contender.file_bytes) + remark_on(contender));
        if (contender.rematch && !contender.rematch->with.empty()) {
            text += row_of("  rematch, without it", contender.rematch->without, bytes, "");
            text += row_of("  rematch, with it", contender.rematch->with, bytes, "");
        }
    }
    return text;
}

std::string outcome_of_rematch(const Contender& finalist) {
    const std::string& value = finalist.candidate.value;
    const Rematch& rematch = *finalist.rematch;
    if (!finalist.dropped.empty()) {
        return fmt::format("{} looked faster, but then {}", value, finalist.dropped);
    }
    const Verdict verdict = rematch.with.empty() ? Verdict() : judge(rematch.without, rematch.with);
    if (!verdict.noise) {
        return fmt::format("{} looked faster, but the time was too short to confirm it", value);
    }
    if (verdict.gain <= 0) {
        return fmt::format("{} looked faster, but was not in a rematch", value);
    }
    const std::string gain = fmt::format("saved {:.1f}% of the time in a rematch", 100 * verdict.gain);
    if (verdict.wins()) {
        return fmt::format("it {}, beyond the noise of {:.1f}%", gain, 100 * *verdict.noise);
    }
    return verdict.is_beyond_noise()
               ? fmt::format("{} {}, which is under {:g}%", value, gain, 100 * worthwhile_gain)
               : fmt::format("{} {}, within the noise of {:.1f}%", value, gain, 100 * *verdict.noise);
}

}  // namespace

std::vector<std::string> keys_of(const Findings& findings) {
    std::vector<std::string> keys;
    for (const Contender& contender : findings.contenders) {
        if (keys.empty() || keys.back() != contender.candidate.key) {
            keys.push_back(contender.candidate.key);
        }
    }
    return keys;
}

std::string reason_for(const Report& report, const std::string& key) {
    std::string why = "nothing else was measured";
    for (const Contender& contender : report.findings.contenders) {
        if (contender.candidate.key != key) {
            continue;
        }
        if (contender.candidate.is_only_shown) {
            return "kept, since it decides on more than time";
        }
        if (contender.chosen) {
            return fmt::format("changed to {}, since {}", contender.candidate.value,
                               outcome_of_rematch(contender));
        }
        if (contender.rematch) {
            return "kept, since " + outcome_of_rematch(contender);
        }
        if (!contender.seconds.empty() || !contender.dropped.empty()) {
            why = fmt::format("nothing that was tried saved {:g}% of the time", 100 * worthwhile_gain);
        }
    }
    return "kept, since " + why;
}

std::string remark_on(const Contender& contender) {
    if (!contender.candidate.left_out.empty()) {
        return "not tried: " + contender.candidate.left_out;
    }
    if (contender.dropped.empty() && contender.seconds.empty()) {
        return "not tried: no time";
    }
    return contender.chosen ? "chosen" : contender.dropped;
}

std::string comparison_text(const Report& report) {
    std::string text = heading_of(report);
    for (const std::string& key : keys_of(report.findings)) {
        text += fmt::format("\n{}", table_for(report, key));
    }
    return text;
}

std::string settings_text(const Report& report) {
    detail::Comments comments;
    for (const std::string& key : keys_of(report.findings)) {
        comments[key] = table_for(report, key);
    }
    const std::string heading =
        "Written by slabio tune. Name this file in SLABIO_CONFIG.\n"
        "Times are medians, from the opening to the close.\n\n" +
        heading_of(report);
    return detail::as_comment(heading) + "\n" + detail::commented_toml(report.findings.settings, comments);
}

}  // namespace slabio::cli::tuning
