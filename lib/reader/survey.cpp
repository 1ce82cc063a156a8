#include "reader/survey.hpp"

namespace slabio::detail {

Survey survey(const std::filesystem::path& path) {
    const Format format = detect_format(path);
    auto file = open_for_reading(format, path);
    Stored stored = read_stored(path, file->label(), [&] { return file->index(); });
    return {format, std::move(file), std::move(stored)};
}

Contents describe(Backend& file, const Stored& stored) {
    Recorded recorded;
    for (const RecordedVariable& variable : stored.ledger.table) {
        if (!is_complex(variable.type)) {
            recorded.real_variables.insert(variable.name);
        }
        recorded.has_steps[variable.name] = variable.has_steps;
        if (variable.owns_range) {
            recorded.own_ranges.insert(variable.name);
        }
    }
    return file.describe(recorded);
}

}  // namespace slabio::detail
