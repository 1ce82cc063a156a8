// A session's start. Its puts, reductions, reads, steps, meetings and closing have files beside this one.
#include "writer/session.hpp"

#include "comm/nodes.hpp"
#include "support/fail.hpp"
#include "writer/agreement.hpp"
#include "writer/profile_file.hpp"
#include "writer/storage.hpp"

namespace slabio::detail {

Session::Session(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
                 const WriterOptions& options, const Original* original)
    : name_(path.string()), comm_(comm), schema_(schema), unwind_wait_(options.unwind_wait) {
    const auto opening = profile_.phase(Activity::metadata);
    comm_.all_or_none(check_descriptors_are_left);
    check_same_arguments(comm_, path, schema, options);
    settings_ = shared_settings(comm_, options);
    if (!settings_.profile.path.empty()) {
        profile_.switch_on();
    }
    const std::size_t cores = share_of_cores(comm_);
    const Nodes nodes = nodes_of(comm_);
    // Before the old file is replaced.
    comm_.all_or_none([&] {
        if (comm_.is_root() && !settings_.profile.path.empty()) {
            profile_path_ = profile_path(settings_.profile.path, path);
        }
        at("write.buffer", [&] { Scratch().get(2 * settings_.write.buffer); });
        for (const VariableDefinition& variable : schema.variables()) {
            if (options.mode != Mode::resume) {
                check_has_filters(variable, filters_for(settings_for(settings_, variable.name).compression));
            }
        }
    });
    opening_ = decode_opening(comm_.from_root(
        [&] { return encode(prepare_file(path, schema, options, settings_, original, root_)); }));
    for (const std::string& warning : root_.warnings) {
        warn(warning);
    }
    meetings_.warn_after(std::chrono::seconds(settings_.sync.warn_after));

    comm_.all_or_none([&] {
        std::vector<Target> targets;
        numbers_.resize(opening_.table.size());
        for (const AnyVariable& variable : opening_.table) {
            const std::size_t index = schema.index_of(variable);
            numbers_[index] = targets.size();
            const Filters& filters = opening_.filters[targets.size()];
            check_has_filters(variable, filters);  // This also loads the plugins, which each rank needs.
            targets.emplace_back(schema.variables()[index], !filters.empty(),
                                 opening_.own_fills[targets.size()], settings_, cores);
            variables_.push_back(variable);
        }
        store_.emplace(comm_, nodes, opening_, std::move(targets), settings_, profile_);
        store_->set_stored_steps(stored_steps_ = opening_.stored_steps);
    });
    open_file();
    if (comm_.size() > 1) {
        note_.emplace();
    }
    hook_.emplace([this] {
        end();
        release();
    });
}

/// Collective.
void Session::open_file() {
    comm_.all_or_none([&] { store_->file().open(comm_.handle(), settings_.mpi_hints); });
    if (schema_.find_unlimited() != nullptr) {
        set_steps(opening_.steps);
    }
    fill_first(0, false);
}

/// Collective. Fills the cells that were not put, in those variables that ask for it before any data.
void Session::fill_first(std::size_t from_step, bool only_stepped) {
    if (settings_.file.fill != Fill::first) {
        return;
    }
    together([&] {
        for (std::size_t i = 0; i < variables_.size(); ++i) {
            const Target& target = store_->targets()[i];
            if (target.fill == Fill::first && (target.has_steps || !only_stepped)) {
                store_->fill(i,
                             target.has_steps ? steps_of(target.shape, from_step, steps_ - from_step)
                                              : whole(target.shape),
                             store_->recorder().known(i));
            }
        }
        store_->file().sync();
    });
}

void Session::check_open() const {
    if (state_ != State::open && failure_) {
        throw Error(*failure_);
    }
    if (state_ != State::open) {
        fail(ErrorCode::usage, "the writer is closed");
    }
}

std::size_t Session::number_of(const AnyVariable& variable) const {
    return numbers_[schema_.index_of(variable)];
}

Shape Session::chunks(const AnyVariable& variable) const {
    return opening_.chunks[number_of(variable)];
}

}  // namespace slabio::detail
