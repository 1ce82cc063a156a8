#include "reader/old_versions.hpp"

#include <algorithm>

#include "journal/ranges.hpp"
#include "schema/conventions.hpp"
#include "schema/fill_value.hpp"
#include "schema/lookup.hpp"
#include "support/checksum.hpp"

namespace slabio::detail {
namespace {

/// How much is read, at most, to check a file.
constexpr std::size_t sample_budget = 32 * mebibyte;

/// By the table's variables; null for those that the file lacks.
std::vector<const VariableDefinition*> variables_of(const RecoveredFile& found) {
    std::vector<const VariableDefinition*> variables;
    for (const RecordedVariable& recorded : found.stored.table) {
        variables.push_back(find_recorded(found.contents.schema, recorded));
    }
    return variables;
}

/// True too if it cannot be read, as without its filter's plugin.
bool has_its_checksum(Backend& file, const VariableDefinition& variable, const Record& record) {
    const std::size_t cell_bytes = size_of(variable.type);
    Bytes values(record.box.cells() * cell_bytes);
    try {
        file.read(variable, record.box, values.data());
    } catch (const Error&) {
        return true;
    }
    RunningChecksum sum;
    for_each_run_in(record.region(), record.box, [&](const Run& run) {
        sum.add(ByteSpan(values).subspan(run.start * cell_bytes, run.length * cell_bytes));
    });
    return sum.value() == record.checksum;
}

/// Whether ranges that format versions up to 3 recorded may take in values that a scan now leaves out. They
/// left out only `_FillValue`, or a float's default, and knew no `_Unsigned`.
bool are_outdated(const Ranges& ranges, const VariableDefinition& variable, const stats::Numbers& numbers) {
    const auto key_of = [&](const Number& number) {
        return stats::visit_kind(numbers.kind, [&]<class T>(T) -> stats::Key {
            const T value = std::visit([](auto wide) { return static_cast<T>(wide); }, number);
            return stats::key_at<T>(&value);  // NOLINT(bugprone-signed-char-misuse,cert-str34-c)
        });
    };
    const bool had_fill = variable.fill_value() != nullptr || numbers.kind >= stats::Kind::float32;
    const stats::Keys left_out =
        had_fill ? numbers.keys_equal_to(fill_or_default(variable).bytes().data()) : stats::Keys();
    std::vector<stats::Key> counted = numbers.missing;
    if (!numbers.fill.empty()) {
        counted.insert(counted.end(), {numbers.fill.low, numbers.fill.high});
    }
    std::erase_if(counted, [&](stats::Key key) { return left_out.has(key); });
    return is_declared_unsigned(variable) || std::ranges::any_of(ranges, [&](const Range& range) {
               return range.count > 0 && stats::reaches_masked({key_of(range.min), key_of(range.max)},
                                                               numbers.valid, counted.data(), counted.size());
           });
}

}  // namespace

bool old_index_fits(const RecoveredFile& found, Sampling sampling) {
    const auto variables = variables_of(found);
    const bool has_more_steps = found.stored.label.state == FileState::complete &&
                                steps_in(found.contents.schema) > found.stored.steps;
    if (std::ranges::count(variables, nullptr) > 0 || has_more_steps || !found.index->beyond_file().empty()) {
        return false;
    }
    if (sampling == Sampling::skipped) {
        return true;
    }
    // Each variable's first block and its last.
    std::vector<std::vector<Record>> samples(variables.size());
    const auto bytes_of = [&](const Record& record) {
        return record.box.cells() * size_of(variables[record.variable]->type);
    };
    found.index->for_each([&](const Record& record) {
        if (record.checksum && bytes_of(record) <= sample_budget) {
            std::vector<Record>& own = samples[record.variable];
            own.resize(std::min<std::size_t>(own.size(), 1));
            own.push_back(record);
        }
    });
    std::size_t left = sample_budget;
    for (const std::vector<Record>& own : samples) {
        for (const Record& record : own) {
            if (bytes_of(record) > left) {
                continue;
            }
            left -= bytes_of(record);
            if (!has_its_checksum(*found.file, *variables[record.variable], record)) {
                return false;
            }
        }
    }
    return true;
}

RecordFilter outdated_records(const RecoveredFile& found) {
    const auto variables = variables_of(found);
    std::vector<stats::Numbers> numbers;
    numbers.reserve(variables.size());
    for (const VariableDefinition* variable : variables) {
        numbers.push_back(variable != nullptr ? numbers_of(*variable, found.contents.own_fill(variable->name))
                                              : stats::Numbers());
    }
    return [variables, numbers](const Record& record) {
        const VariableDefinition* variable = variables[record.variable];
        return variable != nullptr && are_outdated(record.ranges, *variable, numbers[record.variable]);
    };
}

}  // namespace slabio::detail
