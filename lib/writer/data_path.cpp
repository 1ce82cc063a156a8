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

MetadataEditor::Request request_for(const VariableTable& variables, std::shared_ptr<PosixFile> file,
                                    PosixTransport* transport, const Hints& hints) {
    MetadataEditor::Request request{std::move(file),
                                    transport,
                                    hints,
                                    {},
                                    variables.unlimited() != nullptr ? variables.unlimited()->name : ""};
    for (const OpenVariable& variable : variables) {
        request.variables.push_back({variable, variable.has_steps});
        request.compressed_variables += variable.compressed ? 1 : 0;
    }
    return request;
}

std::size_t bytes_a_step(const VariableTable& variables) {
    std::size_t bytes = 0;
    for (const OpenVariable& variable : variables) {
        bytes += variable.has_steps ? variable.shape_with(1).cells() * size_of(variable.type) : 0;
    }
    return bytes;
}

std::vector<Bytes> fill_values_of(const VariableTable& variables) {
    std::vector<Bytes> values;
    for (const OpenVariable& variable : variables) {
        values.push_back(variable.compressed ? variable.fill_value.bytes() : Bytes());
    }
    return values;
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
      space(comm, coordinator, pipeline,
            {opening.format,
             request_for(variables, file, file ? &pipeline.posix() : nullptr, settings.mpi_hints),
             opening.stored_steps, opening.written},
            profile),
      commits(coordinator, pipeline, space, funnel_, shared_file_.get(), profile),
      order(comm, coordinator, pipeline, funnel_, shared_file_.get(), profile),
      tiles(pipeline, space, opening.table, shared_file_.get(), profile),
      chunks(coordinator, pipeline, space, commits, opening.table, fill_values_of(variables), profile),
      recorder(opening.table, opening.epoch, comm.rank()),
      scan_tools{profile} {
    coordinator.agree_on([&] {
        std::vector<Layout> layouts;
        for (const OpenVariable& variable : variables) {
            const Storage storage{variable.chunks,
                                  variable.has_steps,
                                  variable.compressed,
                                  stripe_bytes_of(settings.mpi_hints),
                                  settings.write.route,
                                  opening.destination.file_system == FileSystem::memory,
                                  roles_.has_few_writers,
                                  !opening.destination.is_coherent,
                                  opening.found == Found::new_file && variable.fill != Fill::first};
            layouts.push_back(writing_layout_of(variable.shape, variable.type, storage, nodes_.ranks));
        }
        join_small_variables(layouts);
        router =
            std::make_unique<Router>(comm, coordinator, roles_.aggregators, std::move(layouts),
                                     settings.write, pipeline, StorageParts{tiles, chunks, order}, profile);
        recorder.learn(opening.written);
        order.learn_of_earlier_runs(opening.written);
        if (settings.sync.background == Background::on) {
            pipeline.prefault(bytes_a_step(variables) / nodes_.ranks);
        }
    });
}

void DataPath::put(Piece piece) {
    BlockScanner scanner(variables_[piece.variable], piece, scan_tools, router->keeps_order(piece));
    piece.passage = &scanner;
    if (auto revocation = recorder.revocation_for(piece.variable, piece.region)) {
        order.add_overwrite(*revocation);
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
            if (auto revocation = recorder.revocation_for(piece.variable, piece.region)) {
                order.add_overwrite(*revocation);
            }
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
            layouts.push_back(
                writing_layout_of(variable.shape, variable.type, {variable.chunks, variable.has_steps}, 1));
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
