// Where a definition needs a classic file's values to move. The file is closed, so that it stands alone, and
// a new one takes its name at one stroke.
#include "journal/label.hpp"
#include "writer/calls.hpp"
#include "writer/replacing.hpp"

namespace slabio::detail {
namespace {

/// On rank 0.
void write_anew(Opening& opening, Blueprint additions, RootState& root) {
    Destination& destination = opening.destination;
    destination.id = random_id();
    additions.label = to_text(Label{destination.id});
    replace_by_moved(destination.path, additions, root,
                     [&] { root.journal->restart(root.index->ledger(), destination.id, root.file.get()); });
    destination.file = file_identity_of(*root.file);
    destination.run = root.journal->first_free_offset();
    destination.has_unsynced_name = false;
    opening.epoch = root.index->next_epoch();
    opening.was_killed = false;
    root.inheritance = {};
}

}  // namespace

void move_file(Session& session, const Blueprint& additions, const std::function<void()>& take_in) {
    Opening& opening = session.opening;
    VariableTable& variables = *session.variables;
    session.comm.on_root([&] {
        if (!session.root.file->is_at(opening.destination.path)) {
            fail(ErrorCode::unsupported, "the file would have to be written anew, and it has been renamed");
        }
    });
    const std::size_t steps = variables.steps();
    seal_file(session, Ending::pause);

    Engine& old = session.engine();
    std::vector<std::vector<Region>> written;
    for (std::size_t number = 0; number < variables.size(); ++number) {
        written.push_back(old.path.recorder.known(number).regions());
    }
    const auto parts_of = [](Engine& engine) {
        return std::tie(engine.plan, engine.masks.list(), engine.has_rewound, engine.begun_steps,
                        engine.checkpointer.ended_steps, engine.path.repeats_steps,
                        engine.path.inherited_steps);
    };
    auto kept = std::apply([](auto&... parts) { return std::tuple(std::move(parts)...); }, parts_of(old));
    auto found = std::exchange(opening.written, std::move(written));

    session.restart_engine([&] {
        Bytes shared;
        session.coordinator.agree_on([&] {
            opening.stored_steps = opening.reached_steps = variables.steps();
            take_in();
            opening.written.resize(opening.table.size());
            if (session.comm.is_root()) {
                at("cannot write the file anew", [&] { write_anew(opening, additions, session.root); });
                shared = encode(opening);
            }
        });
        opening = decode_opening(session.comm.broadcast(std::move(shared)));
    });
    opening.written = std::move(found);
    Engine& engine = session.engine();
    parts_of(engine) = std::move(kept);
    engine.checkpointer.count(engine.checkpointer.ended_steps);
    if (std::exchange(engine.path.repeats_steps, false)) {
        engine.path.note_repeated_step();
    }
    if (const std::optional<std::size_t>& axis = variables.steps_axis();
        axis && opening.stored_steps > steps) {
        variables.set_length(*axis, steps);
    }
}

}  // namespace slabio::detail
