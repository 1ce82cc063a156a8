#include "writer/data_path.hpp"

#include <deque>

#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// Collective. What `make` gives, unless it fails on any rank.
template <class Make>
auto made_on_all(Coordinator& coordinator, Make make) {
    decltype(make()) made;
    coordinator.agree_on([&] { made = make(); });
    return made;
}

std::size_t changing_variables_in(const VariableTable& variables) {
    return static_cast<std::size_t>(std::ranges::count_if(
        variables, [](const OpenVariable& each) { return each.axis || each.compressed; }));
}

std::size_t bytes_a_step(const VariableTable& variables) {
    std::size_t bytes = 0;
    for (const OpenVariable& variable : variables) {
        bytes += variable.has_steps ? without_first(variable.shape).cells() * size_of(variable.type) : 0;
    }
    return bytes;
}

/// What HDF5 reads where a compressed variable has no chunk. Another program's may have no fill value there.
Bytes absent_cell_of(const OpenVariable& variable, const Bytes& own_fill, bool is_late) {
    if (!variable.compressed || !is_late) {
        return variable.compressed ? variable.fill_value.bytes() : Bytes();
    }
    return own_fill.empty() ? Bytes(1) : own_fill;
}

/// Collective.
std::unique_ptr<MpiFile> open_shared_file(const Communicator& comm, Coordinator& coordinator,
                                          const PosixFile& file, const Destination& destination,
                                          const Settings& settings) {
    std::unique_ptr<MpiFile> shared;
    if (settings.write.route == Route::collective) {
        coordinator.insist([&] {
            shared = std::make_unique<MpiFile>(comm.handle(), LibraryPath(file, destination.driver_prefix),
                                               settings.mpi_hints, MPI_MODE_RDWR);
        });
        coordinator.agree();
    }
    return shared;
}

}  // namespace

DataPath::DataPath(const Communicator& comm, Coordinator& coordinator, const Nodes& nodes,
                   const Opening& opening, std::shared_ptr<PosixFile> file, const VariableTable& variables,
                   const Settings& settings, Profile& profile)
    : comm_(comm),
      coordinator_(coordinator),
      variables_(variables),
      nodes_(nodes),
      opening_(opening),
      settings_(settings),
      roles_(nodes, settings, opening.destination.is_coherent),
      pipeline_(made_on_all(coordinator,
                            [&] {
                                return std::make_unique<CommitPipeline>(opening.destination, file,
                                                                        roles_.post_of(comm.rank()),
                                                                        opening.table, settings, profile);
                            })),
      shared_file_(open_shared_file(comm, coordinator, pipeline_->file(), opening.destination, settings)),
      funnel_(comm, coordinator, roles_.group_of(comm.rank()), pipeline_->post().is_committer, opening.table),
      pipeline(*pipeline_),
      space(comm, coordinator, pipeline, opening.format,
            {file, file ? &pipeline.posix() : nullptr, settings.mpi_hints, opening.destination.is_coherent,
             changing_variables_in(variables)},
            take_additions(), opening.written, profile),
      commits(coordinator, pipeline, space, funnel_, shared_file_.get(), {opening.steps, opening.epoch},
              profile),
      order(comm, coordinator, pipeline, funnel_, shared_file_.get(), profile),
      tiles(pipeline, space, opening.table, shared_file_.get(), profile),
      chunks(coordinator, pipeline, space, commits, opening.table, profile),
      recorder(opening.table, opening.epoch, comm.rank()),
      scan_tools{profile} {
    coordinator.agree_on([&] {
        if (shared_file_) {
            pipeline.watch_syncs_of(*shared_file_);
        }
        router = std::make_unique<Router>(comm, coordinator, roles_.aggregators, settings.write, pipeline,
                                          StorageParts{tiles, chunks, order}, profile);
        add_layouts(0, opening.found == Found::new_file);
        recorder.learn(opening.written);
        order.learn_of_earlier_runs(opening.written);
        if (settings.sync.background == Background::on) {
            pipeline.prefault(bytes_a_step(variables) / nodes_.ranks);
        }
    });
}

FileSpace::Additions DataPath::take_additions() {
    FileSpace::Additions additions;
    const bool is_opening = axes_seen_ + variables_seen_ == 0;
    for (; axes_seen_ < variables_.axes().size(); ++axes_seen_) {
        const VariableTable::Axis& axis = variables_.axes()[axes_seen_];
        const auto rows = opening_.rows.find(axis.name);
        const std::size_t stored = rows != opening_.rows.end() ? rows->second.second : 0;
        additions.axes.push_back({axis.name, axis.counts_steps,
                                  axis.counts_steps && is_opening ? opening_.stored_steps : stored,
                                  axis.length});
    }
    for (; variables_seen_ < variables_.size(); ++variables_seen_) {
        additions.variables.push_back({variables_[variables_seen_], variables_[variables_seen_].axis});
    }
    return additions;
}

void DataPath::add_layouts(std::size_t first, bool start_blank) {
    std::vector<Layout> layouts;
    for (std::size_t number = first; number < variables_.size(); ++number) {
        const OpenVariable& variable = variables_[number];
        const Storage storage{variable.chunks,
                              variable.has_steps,
                              variable.compressed,
                              stripe_bytes_of(settings_.mpi_hints),
                              settings_.write.route,
                              opening_.destination.file_system == FileSystem::memory,
                              roles_.has_few_writers,
                              !opening_.destination.is_coherent,
                              start_blank && variable.fill != Fill::first,
                              variable.axis && !variable.has_steps};
        layouts.push_back(writing_layout_of(variable.shape, variable.type, storage, nodes_.ranks));
        layouts.back().has_cheap_steps =
            variable.has_steps && pipeline.writes_tiny_steps_at_once() &&
            without_first(variable.shape).cells() * size_of(variable.type) <= tiny_step_bytes;
        chunks.add_variable(
            absent_cell_of(variable, opening_.own_fills[number], opening_.table[number].is_late));
    }
    router->add_variables(std::move(layouts));
}

void DataPath::define(const Blueprint& blueprint, const Definitions& definitions) {
    const std::size_t first = variables_seen_;
    space.define(blueprint, take_additions(), definitions);
    coordinator_.agree_on([&] {
        recorder.follow_table();
        add_layouts(first, true);
        reader_.reset();
    });
}

/// The journal has no record of a variable that no checkpoint has defined, and could not name one.
void DataPath::revoke_if_known(const Piece& piece) {
    if (const auto revocation = recorder.revocation_for(piece.variable, piece.region)) {
        order.add_overwrite(space.is_defined(piece.variable) ? &*revocation : nullptr);
    }
}

void DataPath::put(Piece piece, bool is_fresh) {
    BlockScanner scanner(variables_[piece.variable], piece, scan_tools, router->keeps_order(piece));
    piece.passage = &scanner;
    if (!is_fresh) {
        revoke_if_known(piece);
    }
    router->put(piece);
    recorder.add(scanner.finish());
}

void DataPath::put_all(std::span<Piece> pieces) {
    std::deque<BlockScanner> scanners;
    coordinator_.attempt([&] {
        for (Piece& piece : pieces) {
            // Fragments leave in the order of the rounds.
            piece.passage =
                &scanners.emplace_back(variables_[piece.variable], piece, scan_tools,
                                       router->tiling(piece.variable).is_in_one_tile(piece.region.box));
            revoke_if_known(piece);
        }
    });
    router->put_all(pieces);
    coordinator_.attempt([&] {
        for (BlockScanner& scanner : scanners) {
            recorder.add(scanner.finish());
        }
    });
    recorder.note_exchange(recorder.position());
}

void DataPath::get(const Piece& piece) {
    if (!reader_) {
        std::vector<Layout> layouts;
        for (const OpenVariable& variable : variables_) {
            layouts.push_back(writing_layout_of(variable.shape, variable.type,
                                                {.chunks = variable.chunks,
                                                 .has_steps = variable.has_steps,
                                                 .is_growing = variable.axis.has_value()},
                                                1));
        }
        reader_.emplace(comm_, nodes_, std::move(layouts),
                        [this](std::size_t variable, const Box& box, std::byte* values) {
                            variables_[variable].compressed ? chunks.read(variable, box, values)
                                                            : tiles.read(variable, box, values);
                        });
    }
    if (const std::pair now(recorder.epoch(), recorder.position()); std::exchange(read_at_, now) != now) {
        reader_->forget();
    }
    reader_->get(piece);
}

void DataPath::fill(const std::function<void(const FillBox&)>& choose) {
    order.settle();
    coordinator_.agree_on([&] {
        choose([&](std::size_t variable, const Box& box, const Coverage& written) {
            router->fill(variable, box, written, variables_[variable].fill_value.bytes());
        });
        pipeline.sync_values();
        pipeline.finish_commits();
    });
}

void DataPath::close() {
    if (shared_file_) {
        coordinator_.insist([&] { at("cannot close the file", [&] { shared_file_->close(); }); });
    }
    coordinator_.agree_on([&] {
        space.close();
        commits.end_run();
    });
}

}  // namespace slabio::detail
