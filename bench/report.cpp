#include "bench/report.hpp"

#include <cmath>
#include <optional>

#include "cli/json.hpp"

namespace slabio::bench {
namespace {

/// The contender that a goal means by this name; null if it did not run.
const Result* find_result(const Report& report, const std::string& name) {
    const Result* found = nullptr;
    const std::string size = name.ends_with("-x10") ? "-x10" : "";
    for (const Result& result : report.results) {
        const bool is_raw = result.name == "raw" + size || result.name == "raw-tuned" + size ||
                            result.name == "raw-direct" + size;
        if (result.name == name || (name == fastest_raw + size && is_raw &&
                                    (found == nullptr || result.median() < found->median()))) {
            found = &result;
        }
    }
    return found;
}

/// Nothing unless both ran.
std::optional<double> ratio(const Report& report, const std::string& numerator,
                            const std::string& denominator) {
    const Result* above = find_result(report, numerator);
    const Result* below = find_result(report, denominator);
    return above != nullptr && below != nullptr ? std::optional(above->median() / below->median())
                                                : std::nullopt;
}

/// The limit for a contender of its size and kind.
std::string raw_for(const std::string& name) {
    if (name.ends_with("-cached")) {
        return "raw-cached";
    }
    return fastest_raw + std::string(name.ends_with("-x10") ? "-x10" : "");
}

bool is_met(const Goal& goal, double value) {
    return goal.at_most ? value <= goal.bound : value >= goal.bound;
}

void print_times(const Report& report) {
    fmt::print("\n{:<36} {:>8} {:>15} {:>7} {:>15} {:>12}\n", "contender", "median s", "spread s", "/ raw",
               "peak extra MiB", "write calls");
    for (const Result& result : report.results) {
        const auto to_raw = ratio(report, result.name, raw_for(result.name));
        const int digits = result.median() < 0.1 ? 4 : 3;
        fmt::print("{:<36} {:8.{}f} {:>15} {:>7} {:15.0f} {:>12}\n", result.name, result.median(), digits,
                   fmt::format("{1:.{0}f}-{2:.{0}f}", digits, result.seconds.front(), result.seconds.back()),
                   to_raw ? fmt::format("{:.2f}", *to_raw) : "", result.extra_mib,
                   result.write_calls ? std::to_string(*result.write_calls) : "");
    }
}

void print_bandwidths(const Report& report) {
    const double gigabytes = static_cast<double>(report.bytes) / 1e9;
    fmt::print("\n{:<32} {:>11} {:>15}\n", "contender", "median GB/s", "spread GB/s");
    for (const Result& result : report.results) {
        fmt::print("{:<32} {:11.1f} {:>15}\n", result.name, gigabytes / result.median(),
                   fmt::format("{:.1f}-{:.1f}", gigabytes / result.seconds.back(),
                               gigabytes / result.seconds.front()));
    }
}

void print_figures(const std::vector<Figures>& rows) {
    const auto width = [](const std::string& title) { return std::max<std::size_t>(title.size(), 9); };
    fmt::print("\n{:<28}", "");
    for (const auto& each : rows[0].values) {
        fmt::print(" {:>{}}", each.first, width(each.first));
    }
    for (const Figures& row : rows) {
        fmt::print("\n{:<28}", row.name);
        for (const auto& [title, value] : row.values) {
            fmt::print(" {:{}.{}f}", value, width(title), value == std::floor(value) ? 0 : 1);
        }
    }
    fmt::print("\n\n");
}

void print_goals(const Report& report) {
    for (const auto& [name, value, at_most] : report.limits) {
        fmt::print("{:<58} {:6.2f}   goal <= {:<4.3} {}\n", name, value, at_most,
                   value <= at_most ? "met" : "MISSED");
    }
    for (const Goal& goal : report.goals) {
        if (const auto value = ratio(report, goal.numerator, goal.denominator)) {
            fmt::print("{:<58} {:6.2f}   goal {} {:<4} {}\n", goal.numerator + " / " + goal.denominator,
                       *value, goal.at_most ? "<=" : ">=", goal.bound,
                       is_met(goal, *value) ? "met" : "MISSED");
        }
    }
}

void add_counted(const Report& report, cli::Json& json) {
    for (const Figures& row : report.figures) {
        for (const auto& [title, value] : row.values) {
            json["figures"][row.name][title] = value;
        }
    }
    for (const auto& [name, value, at_most] : report.limits) {
        json["limits"].push_back(
            {{"of", name}, {"value", value}, {"at_most", at_most}, {"met", value <= at_most}});
    }
}

}  // namespace

void print_table(const Report& report) {
    fmt::print("{}: {}\n", report.workload, report.description);
    if (!report.results.empty()) {
        report.bytes > 0 ? print_bandwidths(report) : print_times(report);
        fmt::print("\n");
    }
    if (!report.figures.empty()) {
        print_figures(report.figures);
    }
    print_goals(report);
    fmt::print("\n");
    static_cast<void>(std::fflush(stdout));
}

void print_json(const std::vector<Report>& reports) {
    cli::Json all = cli::Json::object();
    for (const Report& report : reports) {
        cli::Json& json = all[report.workload];
        json = {{"description", report.description}, {"ranks", world_size()}, {"ratios", cli::Json::array()}};
        json["contenders"] = cli::Json::object();
        if (report.bytes > 0) {
            json["bytes"] = report.bytes;
        }
        add_counted(report, json);
        for (const Result& result : report.results) {
            json["contenders"][result.name] = {{"median_seconds", result.median()},
                                               {"seconds", result.seconds},
                                               {"extra_mib", result.extra_mib}};
            if (result.write_calls) {
                json["contenders"][result.name]["write_calls"] = *result.write_calls;
            }
        }
        for (const Goal& goal : report.goals) {
            if (const auto value = ratio(report, goal.numerator, goal.denominator)) {
                json["ratios"].push_back({{"of", goal.numerator},
                                          {"to", find_result(report, goal.denominator)->name},
                                          {"ratio", *value},
                                          {goal.at_most ? "at_most" : "at_least", goal.bound},
                                          {"met", is_met(goal, *value)}});
            }
        }
    }
    cli::print(all);
}

}  // namespace slabio::bench
