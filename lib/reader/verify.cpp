#include <slabio/verify.hpp>

#include <algorithm>
#include <map>

#include "geometry/triangle.hpp"
#include "journal/record_list.hpp"
#include "reader/checker.hpp"
#include "reader/verifying.hpp"
#include "schema/names.hpp"

namespace slabio {

template <>
inline constexpr auto detail::members_of<Flaw> = std::tuple(&Flaw::kind, &Flaw::variable, &Flaw::box,
                                                            &Flaw::cells, &Flaw::cause);

namespace {

using namespace detail;

/// But for the second names of others.
std::vector<const VariableDefinition*> unrecorded_variables(
    const Source& source, const std::vector<const VariableDefinition*>& recorded) {
    const std::set<const VariableDefinition*> known(recorded.begin(), recorded.end());
    std::vector<const VariableDefinition*> others;
    for (const VariableDefinition& variable : source.contents().schema.variables()) {
        if (!known.contains(&variable) && !source.contents().second_names.contains(variable.name)) {
            others.push_back(&variable);
        }
    }
    return others;
}

/// The variables of the file, by their numbers in the records. Throws unless records vouch for all of them.
std::vector<const VariableDefinition*> recorded_variables(const Source& source, const RecordedTable& table) {
    if (source.info().state == FileState::foreign) {
        fail(ErrorCode::unsupported,
             "cannot verify a file that slabio did not write, or that another program has changed: it has no "
             "checksums");
    }
    if (const FileInfo& info = source.info(); !info.problem.empty()) {
        fail(ErrorCode::bad_file, "cannot verify it: {}{}",
             info.damage.empty() ? "" : info.damage[0] + ", and ", info.problem);
    }
    const Schema& schema = source.contents().schema;
    std::vector<const VariableDefinition*> variables;
    for (const RecordedVariable& variable : table) {
        if (variables.emplace_back(find_recorded(schema, variable)) == nullptr) {
            fail(ErrorCode::bad_file, "{} is no longer as it was written: it was changed, or is damaged",
                 variable_title(variable.name));
        }
    }
    // `slabio copy` carries over the variables that it has no filter for, and those have no records.
    const bool may_have_carried =
        source.info().state != FileState::open && source.info().format != Format::cdf5;
    if (!may_have_carried && !unrecorded_variables(source, variables).empty()) {
        fail(ErrorCode::unsupported,
             "cannot verify it: another program added variables, which have no checksums");
    }
    return variables;
}

/// Collective. This rank's records, by variable and stretch of the file. Stretches are dealt in turn, and a
/// record goes with its first row.
std::map<std::pair<std::size_t, std::size_t>, RecordList> own_records(
    Source& source, const std::vector<const VariableDefinition*>& variables, const RecordFilter& is_wanted) {
    const auto ranks = static_cast<std::size_t>(source.comm().size());
    std::map<std::pair<std::size_t, std::size_t>, RecordList> own;
    source.records().pass_by_all(source.comm(), [&](const Record& record) {
        const VariableDefinition& variable = *variables[record.variable];
        const std::size_t bytes = variable.shape.cells() * size_of(variable.type);
        const std::size_t place =
            variable.shape.empty() ? 0 : bytes / variable.shape[0] * record.box.start[0];
        const std::size_t stretch = place / std::clamp<std::size_t>(bytes / ranks / 8, 1, 32 * mebibyte);
        if (is_wanted(record) &&
            (record.variable + stretch) % ranks == static_cast<std::size_t>(source.comm().rank())) {
            own.try_emplace({record.variable, stretch}, source.records().table()).first->second.add(record);
        }
    });
    return own;
}

void add_missing(const Source& source, const VariableDefinition& variable, std::vector<Flaw>& flaws) {
    if (variable.shape.cells() == 0) {
        return;
    }
    for (const Region& hole :
         source.holding(source.typed_view(variable)).written.holes_in({whole(variable.shape)})) {
        if (const std::size_t cells = cells_in(variable.triangle(), hole); cells > 0) {
            flaws.push_back({Flaw::Kind::missing, variable.name, hole.box, cells});
        }
    }
}

/// Collective. Gives every rank all ranks' findings.
void share_findings(const Communicator& comm, Verification& found) {
    const Bytes all = comm.all_gather(pack(std::exchange(found.flaws, {})));
    for (Decoder decoder(all); !decoder.done();) {
        std::ranges::move(unpack<std::vector<Flaw>>(decoder), std::back_inserter(found.flaws));
    }
    found.checked_cells = comm.allreduce(found.checked_cells, MPI_SUM);
    found.unchecked_cells = comm.allreduce(found.unchecked_cells, MPI_SUM);
}

/// Collective. Adds what this rank finds in its share of the wanted records, and gives those that fail.
std::vector<Record> check_share(Source& source, const std::vector<const VariableDefinition*>& variables,
                                const RecordFilter& is_wanted, const VerifyProgress& progress,
                                Verification& found) {
    const RecordedTable& table = source.records().table();
    const auto records = own_records(source, variables, is_wanted);
    std::size_t total = 0;
    Checker checker(source, found, [&, done = std::size_t{0}](std::size_t bytes) mutable {
        if (progress) {
            progress(done += bytes, total);
        }
    });
    source.comm().all_or_none([&] {
        for (const RecordedVariable& variable : table) {
            source.check_readable(variable.name);
        }
        for (const auto& [place, list] : records) {
            list.for_each([&](const Record& record) {
                total += record.region().cells() * size_of(table[record.variable].type);
            });
        }
        for (const auto& [place, list] : records) {
            checker.check(*variables[place.first], list.unpacked());
        }
    });
    return checker.failing();
}

Verification verify_on(std::optional<MPI_Comm> comm, const std::filesystem::path& path,
                       const VerifyProgress& progress) {
    return at(path.string(), [&] {
        Source source(comm, path, true);
        const Communicator& own_comm = source.comm();
        const auto variables = recorded_variables(source, source.records().table());
        Verification found{source.info()};
        bool vouches_for_statistics = true;
        const auto take_each = [&](const Record& record) {
            vouches_for_statistics = vouches_for_statistics && (record.checksum || !has_ranges(record.kind));
            return true;
        };
        check_share(source, variables, take_each, progress, found);
        share_findings(own_comm, found);
        if (found.sound() && vouches_for_statistics) {
            source.restore_time_of_close();
        }
        for (const VariableDefinition* variable : unrecorded_variables(source, variables)) {
            found.unchecked_cells += variable->shape.cells();
        }
        for (const VariableDefinition* variable : variables) {
            add_missing(source, *variable, found.flaws);
        }
        std::ranges::stable_sort(found.flaws, [](const Flaw& a, const Flaw& b) {
            return a.variable != b.variable ? a.variable < b.variable
                                            : std::ranges::lexicographical_compare(a.box.start, b.box.start);
        });
        return found;
    });
}

}  // namespace

std::vector<Record> detail::failing_records(MPI_Comm comm, const std::filesystem::path& path) {
    Source source(comm, path, true);
    const RecordedTable& table = source.records().table();
    Verification found;
    EntryWriter own(table);
    own.add(check_share(
        source, recorded_variables(source, table),
        [](const Record& record) { return record.checksum.has_value(); }, {}, found));
    std::vector<Record> failing;
    EntryReader(table).read(source.comm().gather(own.take()),
                            [&](const Record& record) { failing.push_back(record); });
    return failing;
}

Verification verify(MPI_Comm comm, const std::filesystem::path& path, const VerifyProgress& progress) {
    return verify_on(comm, path, progress);
}

Verification verify(const std::filesystem::path& path, const VerifyProgress& progress) {
    return verify_on(std::nullopt, path, progress);
}

}  // namespace slabio
