#include "cli/tune/report_json.hpp"

namespace slabio::cli::tuning {
namespace {

Json arrays_as_json(const Report& report) {
    const std::vector<Shape> chunks = report.workload.chunks(report.findings.settings);
    Json arrays = Json::object();
    for (std::size_t i = 0; i < chunks.size(); ++i) {
        const Array& array = report.workload.arrays[i];
        arrays[array.name] = {{"type", to_string(array.type)},
                              {"shape", cli::to_json(array.shape)},
                              {"sample", cli::to_json(report.sample.arrays[i].shape)},
                              {"block", cli::to_json(report.sample.arrays[i].block)},
                              {"chunks", chunks_to_json(chunks[i])}};
    }
    return arrays;
}

Json contender_as_json(const Contender& contender) {
    Json rematch;
    if (contender.rematch) {
        rematch = {{"without", contender.rematch->without}, {"with", contender.rematch->with}};
    }
    return {{"value", contender.candidate.value}, {"origin", contender.candidate.origin},
            {"seconds", contender.seconds},       {"rematch", rematch},
            {"chosen", contender.chosen},         {"remark", remark_on(contender)},
            {"file_bytes", contender.file_bytes}};
}

}  // namespace

Json comparison_json(const Report& report) {
    const Findings& findings = report.findings;
    Json settings = Json::object();
    for (const std::string& key : keys_of(findings)) {
        settings[key] = {{"base", value_in(report.base, key)},
                         {"value", value_in(findings.settings, key)},
                         {"reason", reason_for(report, key)}};
    }
    for (const Contender& contender : findings.contenders) {
        settings[contender.candidate.key]["candidates"].push_back(contender_as_json(contender));
    }
    return {{"format", to_string(report.workload.format)},
            {"ranks", report.site.ranks},
            {"nodes", report.site.nodes},
            {"arrays", arrays_as_json(report)},
            {"sample_bytes", static_cast<std::size_t>(report.sample.bytes())},
            {"sources", report.sources},
            {"base_seconds", findings.base_seconds},
            {"base_file_bytes", findings.base_file_bytes},
            {"settings", settings}};
}

}  // namespace slabio::cli::tuning
