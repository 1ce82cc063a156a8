#include "writer/series.hpp"

#include <algorithm>
#include <map>

#include "stats/host/scan.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t stretch_bytes = 32 * kibibyte;

class Series {
public:
    Series(std::size_t number, const OpenVariable& variable, Session& session)
        : number_(number),
          variable_(variable),
          session_(session),
          steps_a_stretch_(stretch_bytes / (without_first(variable.shape).cells() * size_of(variable.type))),
          stretches_(divide_up(variable.shape[0], steps_a_stretch_)) {}

    void count(const Record& record) {
        if (Stretch* stretch = stretch_of(record)) {
            const RecordKind kind = has_ranges(record.kind) ? RecordKind::exact : record.kind;
            stretch->is_sound = stretch->is_sound && (stretch->records == 0 || kind == stretch->kind);
            stretch->kind = kind;
            stretch->cells += record.region().cells();
            stretch->epoch = std::max(stretch->epoch, record.epoch);
            ++stretch->records;
        }
    }

    /// Once all are counted. A new checksum must not cover up damage.
    void check(const Record& record) {
        if (!is_joined(record) || !record.checksum) {
            return;
        }
        const std::size_t index = record.box.start[0] / steps_a_stretch_;
        const ByteSpan values = values_of(index);
        const std::size_t cell_bytes = size_of(variable_.type);
        sum_.reset();
        for_each_run_in(record.region(), box_of(index), [&](const Run& run) {
            sum_.add(values.subspan(run.start * cell_bytes, run.length * cell_bytes));
        });
        stretches_[index].is_sound = sum_.value() == record.checksum;
    }

    [[nodiscard]] bool is_joined(const Record& record) {
        return stretch_of(record) != nullptr && is_joined(record.box.start[0] / steps_a_stretch_);
    }

    void add_joined(std::vector<Record>& records) {
        for (std::size_t index = 0; index < stretches_.size(); ++index) {
            if (!is_joined(index)) {
                continue;
            }
            const ByteSpan values = values_of(index);
            Record& record = records.emplace_back(Record{number_, box_of(index), stretches_[index].kind});
            if (has_ranges(record.kind)) {
                record.ranges = ranges_of(variable_.numbers.kind,
                                          stats::scan(variable_.numbers, values.data(), values.size()));
            }
            record.checksum = variable_.takes_checksums ? std::optional(checksum(values)) : std::nullopt;
            record.epoch = stretches_[index].epoch;
            record.sequence = UINT32_MAX + index;  // so that it is taken for no part of a put
        }
    }

private:
    struct Stretch {
        std::size_t records = 0;
        std::size_t cells = 0;
        RecordKind kind{};
        std::uint64_t epoch = 0;
        bool is_sound = true;  ///< its records are of one kind, and have their checksums
    };

    [[nodiscard]] Box box_of(std::size_t index) const {
        const std::size_t first = index * steps_a_stretch_;
        return steps_of(variable_.shape, first, std::min(steps_a_stretch_, variable_.shape[0] - first));
    }

    /// Null unless it lies in one.
    Stretch* stretch_of(const Record& record) {
        const std::size_t index = record.box.start[0] / steps_a_stretch_;
        const std::size_t end = std::min((index + 1) * steps_a_stretch_, variable_.shape[0]);
        return end_of(record.box, 0) <= end ? &stretches_[index] : nullptr;
    }

    [[nodiscard]] bool is_joined(std::size_t index) const {
        const Stretch& stretch = stretches_[index];
        return stretch.is_sound && stretch.records > 1 && stretch.cells == box_of(index).cells();
    }

    ByteSpan values_of(std::size_t index) {
        if (std::exchange(loaded_, index) != index) {
            values_.resize(box_of(index).cells() * size_of(variable_.type));
            read_piece(session_,
                       {number_, {box_of(index)}, memory_at(values_.data(), values_.size()), variable_.type});
        }
        return values_;
    }

    std::size_t number_;
    const OpenVariable& variable_;
    Session& session_;
    std::size_t steps_a_stretch_;
    std::vector<Stretch> stretches_;
    std::size_t loaded_ = SIZE_MAX;
    Bytes values_;
    RunningChecksum sum_;
};

}  // namespace

void join_series(Session& session) {
    IndexBuilder& index = *session.root.index;
    const VariableTable& variables = *session.variables;
    std::map<std::size_t, Series> all;
    for (std::size_t number = 0; number < variables.size(); ++number) {
        if (const OpenVariable& variable = variables[number]; variable.has_steps && is_series(variable)) {
            all.try_emplace(number, number, variable, session);
        }
    }
    if (all.empty()) {
        return;
    }
    const auto visit_own = [&](void (Series::*visit)(const Record&)) {
        index.for_each([&](const Record& record) {
            if (const auto series = all.find(record.variable); series != all.end()) {
                (series->second.*visit)(record);
            }
        });
    };
    visit_own(&Series::count);
    visit_own(&Series::check);
    std::vector<Record> joined;
    for (auto& [number, series] : all) {
        series.add_joined(joined);
    }
    if (!joined.empty()) {
        index.replace(
            [&](const Record& record) {
                return all.contains(record.variable) && all.at(record.variable).is_joined(record);
            },
            joined);
    }
}

}  // namespace slabio::detail
