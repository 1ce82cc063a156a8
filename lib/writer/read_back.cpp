// What a writer tells of the cells that are written, and how it reads them back.
#include "geometry/gaps.hpp"
#include "writer/calls.hpp"

namespace slabio::detail {

std::vector<Box> missing_cells(Session& session, const AnyVariable& variable, const std::optional<Box>& box) {
    const Recorder& recorder = session.engine().path.recorder;
    const VariableTable& variables = *session.variables;
    const std::size_t number = variables.number_of(variable);
    return gaps_in(box ? checked_box(variables.extent_of(number), *box) : whole(variables[number].shape),
                   recorder.known(number), variables[number].triangle);
}

std::size_t selection_size(Session& session, const AnyVariable& variable, const Selection& selection) {
    session.engine();
    return checked_size(session.variables->extent_of(session.variables->number_of(variable)), selection);
}

void get_values(Session& session, const AnyVariable& variable, const Selection& selection,
                const AnyView& values) {
    DataPath& path = session.engine().path;
    const auto piece =
        session.variables->piece_of(variable, selection, values, path.scan_tools.gpus, Direction::read);
    if (!piece) {
        return;
    }
    const OpenVariable& open = (*session.variables)[piece->variable];
    if (const auto gap = a_gap_in(piece->region, path.recorder.known(piece->variable), open.triangle)) {
        fail(ErrorCode::missing_data, "cells of \"{}\" are missing: {} was not written", variable.name,
             to_string(*gap));
    }
    const bool waits = path.router->has_waiting_near(*piece);
    if (waits && open.compressed) {
        fail(ErrorCode::usage,
             "cannot read back \"{}\" yet: it is compressed, and puts to these chunks wait for a collective "
             "call such as checkpoint()",
             variable.name);
    }
    session.coordinator.attempt_or_throw([&] {
        if (waits) {
            path.router->flush();
        }
        path.order.before_reading();
    });
    path.get(*piece);
}

}  // namespace slabio::detail
