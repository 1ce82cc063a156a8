#include "writer/taking_over.hpp"

#include <algorithm>

#include "reader/verifying.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

std::string warning_of(const Opening& opening, const std::vector<Record>& failing) {
    return fmt::format(
        "{} of its blocks no longer {} the values that were put, such as box {} of {}; {}", failing.size(),
        failing.size() == 1 ? "has" : "have", to_string(failing[0].box),
        variable_title(opening.table[failing[0].variable].name),
        opening.was_complete ? "their statistics are dropped" : "their cells count as missing");
}

/// On rank 0.
void give_up(std::vector<Record> failing, Opening& opening, RootState& root) {
    IndexBuilder& index = *root.index;
    root.warnings.push_back(warning_of(opening, failing));
    const std::size_t written_steps = index.written_steps();
    for (Record& record : failing) {
        record = opening.was_complete ? without_statistics(record, opening.epoch)
                                      : revocation_of(record, opening.epoch);
    }
    index.correct(failing);
    EntryWriter entries(opening.table);
    entries.add(failing);
    if (index.written_steps() < written_steps) {  // The last steps have lost all their cells.
        opening.steps = std::min(opening.steps, index.written_steps());
        entries.add(StepCount{opening.steps, opening.epoch, 1, index.counted_rows()});
    }
    root.journal->go_on(std::nullopt, entries, opening.destination.id);
    opening.destination.run = root.journal->first_free_offset();
    ++opening.epoch;
    for (std::size_t i = 0; i < opening.table.size(); ++i) {
        opening.written[i] = index.summary(i, opening.table[i].shape).written;
    }
    opening.found = opening.was_complete ? opening.found : Found::partial;
}

}  // namespace

void check_values_taken_over(const Communicator& comm, Opening& opening, RootState& root) {
    std::vector<Record> failing = failing_records(comm.handle(), opening.destination.path);
    const Bytes changed = comm.from_root([&] {
        if (failing.empty()) {
            return Bytes();
        }
        give_up(std::move(failing), opening, root);
        return encode(opening);
    });
    if (!changed.empty()) {
        opening = decode_opening(changed);
    }
}

}  // namespace slabio::detail
