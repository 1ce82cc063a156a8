// How a session opens its file, and how it ends if the program has not closed it.

#include "comm/mpi_call.hpp"
#include "comm/nodes.hpp"
#include "support/paths.hpp"
#include "support/spelling.hpp"
#include "support/status.hpp"
#include "writer/agreement.hpp"
#include "writer/blueprint.hpp"
#include "writer/calls.hpp"
#include "writer/preparing.hpp"
#include "writer/profile_file.hpp"
#include "writer/taking_over.hpp"

namespace slabio::detail {

Engine::Engine(Session& session, std::chrono::milliseconds unwind_wait)
    : path(session.comm, session.coordinator, session.nodes, session.opening, session.root,
           *session.variables, session.settings, session.profile),
      masks(path, *session.variables),
      checkpointer(session.comm, session.coordinator, path, *session.variables, masks, plan,
                   session.opening.was_killed),
      sync_points({session.comm, session.coordinator, path, checkpointer, *session.variables, plan},
                  session.settings.sync, session.name, unwind_wait,
                  [&session] { close_file(session, Ending::broken_up); }),
      begun_steps(session.opening.reached_steps) {}

Session::Session(MPI_Comm callers, const std::filesystem::path& path, const Schema& schema,
                 const WriterOptions& options, const Original* original)
    : name(path.string()), comm(callers), coordinator(comm, profile), unwind_wait_(options.unwind_wait) {
    const auto opening_phase = profile.phase(Activity::metadata);
    comm.all_or_none(check_descriptors_are_left);
    check_same_arguments(comm, path, schema, options);
    settings = shared_settings(comm, options);
    if (!settings.profile.path.empty()) {
        profile.switch_on();
    }
    nodes = nodes_of(comm);
    const std::size_t cores = share_of_cores(comm);
    std::filesystem::path folder;
    // Before the old file is replaced.
    comm.all_or_none([&] {
        if (comm.is_root()) {
            folder = real_path(path).parent_path();
        }
        if (comm.is_root() && !settings.profile.path.empty()) {
            root.profile_path = profile_path(settings.profile.path, path);
        }
        at("write.buffer", [&] { Scratch().get(settings.write.buffer); });
        for (const VariableDefinition& variable : schema.variables()) {
            if (options.mode != Mode::resume && options.mode != Mode::append) {
                check_has_filters(variable, filters_for(settings_for(settings, variable).compression));
            }
        }
    });
    const CommonFileSystem system = common_file_system(comm, nodes, folder);
    opening = decode_opening(comm.from_root([&] {
        return encode(prepare_file(path, schema, options, settings, system, nodes.ranks, original, root));
    }));
    if (opening.has_doubtful_values) {
        check_values_taken_over(comm, opening, root);
    }
    settings = with_stripes_of(opening.destination, settings);
    for (const std::string& warning : root.warnings) {
        warn(warning);
    }
    coordinator.agree_on([&] { variables.emplace(schema, opening, settings, cores); });
    engine_.emplace(*this, unwind_wait_);
    declare_roundings(*this);  // before any step has room, after which a classic file would have to move
    start_file(*this);
    write_quantization_variable(*this);
    if (opening.base) {
        define_or_close(*this, schema);
        opening.base.reset();
    }
    keeper_.emplace(mutex_, [this] {
        engine_->path.tend();
        return engine_->path.next_due(true);
    });
    { const Call first(*this); }  // which sets the keeper's time
    hook_.emplace([this] {
        end();
        release();
    });
}

void Session::end(bool has_foreign_exception) noexcept {
    const Call guard(*this);
    if (!engine_ || coordinator.has_ended()) {
        return;
    }
    const Speaking speaking(notation_);
    const bool unwinding = has_foreign_exception || std::uncaught_exceptions() > exceptions_at_start_;
    try {
        if (unwinding) {
            warn(fmt::format("rank {}: an exception is destroying the writer; saving what was put",
                             comm.rank()));
            coordinator.attempt([&] { engine_->path.save_and_wait(); });
            engine_->sync_points.join(is_leaving);
        } else {
            close_writer(*this, false);
        }
    } catch (const std::exception& error) {
        if (!unwinding || !report) {
            warn(error.what());
        }
    }
}

}  // namespace slabio::detail
