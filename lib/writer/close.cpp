// close: the last checkpoint, and then the records move from the journal into the file.
#include <set>

#include "combine/reduction.hpp"
#include "geometry/triangle.hpp"
#include "journal/label.hpp"
#include "writer/calls.hpp"
#include "writer/profile_file.hpp"
#include "writer/replacing.hpp"
#include "writer/room.hpp"
#include "writer/sealing.hpp"
#include "writer/series.hpp"

namespace slabio::detail {
namespace {

/// The cells that nobody has written, where other programs would see something else than the fill value.
struct Holes {
    std::vector<std::pair<std::size_t, Box>> boxes;  ///< each with its variable
    std::size_t bytes = 0;
    /// Variables of which only the chunks that are there need it. Those may hold values that were revoked, or
    /// never saved.
    std::set<std::size_t> stale;
};

Holes find_holes(Session& session) {
    const DataPath& path = session.engine().path;
    const bool may_be_stale = session.engine().has_rewound || session.opening.found == Found::partial;
    Holes holes;
    for (std::size_t number = 0; number < session.variables->size(); ++number) {
        const OpenVariable& variable = (*session.variables)[number];
        const StoredVariable& stored = path.cache.variable(number);
        const Bytes& own = session.opening.own_fills[number];
        const bool is_absent_filled =
            !stored.form.is_early && stored.fill_cell == (own.empty() ? Bytes(stored.fill_cell.size()) : own);
        if (variable.fill == Fill::none || variable.shape.cells() == 0 ||
            (!may_be_stale && (is_absent_filled || variable.fill == Fill::first))) {
            continue;
        }
        const Triangle triangle = variable.has_fill_attribute ? Triangle::none : variable.triangle;
        std::size_t cells = 0;
        for (const Region& hole : path.recorder.known(number).holes_in({whole(variable.shape)})) {
            cells += cells_in(triangle, hole);
        }
        if (cells > 0 && (is_absent_filled || variable.compressed)) {
            holes.stale.insert(number);
        } else if (cells > 0) {
            holes.boxes.emplace_back(number, whole(variable.shape));
            holes.bytes += cells * size_of(variable.type);
        }
    }
    return holes;
}

/// Collective.
bool has_room_to_fill(Session& session, std::size_t bytes) {
    const Bytes fits = session.comm.from_root([&] {
        const FillVerdict verdict = weigh_filling(*session.root.file, bytes);
        if (!verdict.warning.empty()) {
            session.warn(verdict.warning);
        }
        return Bytes(verdict.fits ? 1 : 0);
    });
    return !fits.empty();
}

/// Collective.
void fill_holes(Session& session) {
    Engine& engine = session.engine();
    FileSpace& space = engine.path.space;
    const VariableTable& variables = *session.variables;
    Holes holes = find_holes(session);
    if (holes.bytes > 0 && !has_room_to_fill(session, holes.bytes)) {
        holes.boxes.clear();
    }
    if (!holes.stale.empty()) {
        engine.checkpointer.write_all(variables.steps());
        engine.checkpointer.count(engine.checkpointer.ended_steps);
        for (const ChunkRun& run :
             space.chunks(true, [&](std::size_t each) { return holes.stale.contains(each); })) {
            const Box array = whole(variables[run.variable].shape);
            for (std::size_t number = run.first; number < run.first + run.count; ++number) {
                if (const Box chunk = space.form(run.variable).chunk_box(number); overlap(chunk, array)) {
                    holes.boxes.emplace_back(run.variable, intersection(chunk, array));
                }
            }
        }
    }
    engine.checkpointer.fill([&](const Checkpointer::FillBox& fill) {
        for (const auto& [number, box] : holes.boxes) {
            fill(number, box);
        }
    });
}

/// Collective. Afterwards all values are durable. A step that an earlier run began, and this one has not, is
/// cut off only if the program has finished.
void make_last_checkpoint(Session& session, Ending ending) {
    Engine& engine = session.engine();
    Checkpointer& checkpointer = engine.checkpointer;
    VariableTable& variables = *session.variables;
    checkpointer.ended_steps = ending == Ending::called ? variables.steps() : ended_steps(session);
    if (ending != Ending::called && engine.begun_steps > variables.steps()) {
        variables.set_length(variables.steps_axis().value(), engine.begun_steps);
    }
    cut_off_rest(session);
    if (ending != Ending::pause) {
        fill_holes(session);
    }
    checkpointer.write_all(variables.steps());
    checkpointer.count(checkpointer.ended_steps);
    checkpointer.save_last();
}

/// This rank's records of this run. Only a committer has any.
void for_each_own_record(DataPath& path, const EntryReader::Visit& visit) {
    if (path.seat.is_committer()) {
        path.pipeline.journal().for_each_record(visit);
    }
}

/// Collective. On rank 0, by variable: what all ranks' records of this run add up to.
std::vector<RecordSum> sum_of_records(Session& session) {
    const VariableTable& variables = *session.variables;
    std::vector<RecordSum> sums;
    session.coordinator.agree_on([&] {
        sums.resize(variables.size());
        for_each_own_record(session.engine().path, [&](const Record& record) {
            sums[record.variable].add(record, variables[record.variable].triangle);
        });
    });
    session.coordinator.insist([&] {
        const auto add = [](RecordSum left, const RecordSum& right) { return left += right; };
        const View<RecordSum> view(sums);
        reduce_views(session.comm, view, view, operation_on<RecordSum>(add), 0);
    });
    return sums;
}

/// Collective. On rank 0: all ranks' records of this run, as parts of a stream of entries.
Spool gather_records(Session& session) {
    const Recorder& recorder = session.engine().path.recorder;
    Coordinator& coordinator = session.coordinator;
    EntryWriter entries(session.opening.table);
    Spool parts;
    if (session.comm.is_root()) {
        parts = session.root.index->ledger().parts.another();
        entries.add(StepCount{session.engine().checkpointer.ended_steps, recorder.epoch()});
    }
    session.comm.gather(
        [&](const Communicator::Take& take) {
            coordinator.attempt([&] {
                for_each_own_record(session.engine().path, [&](const Record& record) {
                    entries.add(record);
                    std::ranges::for_each(entries.take_full_parts(), take);
                });
                std::ranges::for_each(entries.take_parts(), take);
            });
        },
        [&](ByteSpan part) { coordinator.attempt([&] { parts.add(Bytes(part.begin(), part.end())); }); });
    return parts;
}

/// Collective. The data is safe by now, so a failure is only told.
void save_profile(const Session& session) {
    try {
        if (!session.settings.profile.path.empty()) {
            write_profile(session.comm, session.profile, session.root.profile_path, session.name);
        }
    } catch (const Error& error) {
        session.warn(fmt::format("the file is closed, but its profile is lost: {}", error.what()));
    }
}

void warn_of_overlaps(const Session& session, const CloseReport& report) {
    if (session.comm.is_root() && !report.overlaps.empty() && !report.overlaps[0].same_values) {
        const Overlap& overlap = report.overlaps[0];
        session.warn(fmt::format(
            "ranks {} and {} both wrote {} of \"{}\" with no collective call between, so either may "
            "have won ({} overlaps in all)",
            overlap.rank, overlap.other_rank, to_string(overlap.box), overlap.variable,
            report.overlap_count));
    }
}

}  // namespace

CloseReport seal_file(Session& session, Ending ending) {
    make_last_checkpoint(session, ending);
    const auto sealing_phase = session.profile.phase(Activity::metadata);
    DataPath& path = session.engine().path;
    const VariableTable& variables = *session.variables;
    StoredLengths counted(variables.steps());
    StoredLengths any(SIZE_MAX);  // A killed run's records may reach further than the file has ever been.
    for (const VariableTable::Axis& axis : variables.axes()) {
        for (const std::size_t variable : axis.variables) {
            counted.rows[variable] = axis.length;
            any.rows[variable] = SIZE_MAX;
        }
    }

    const std::size_t ended = session.engine().checkpointer.ended_steps;
    // A file that can still grow may lack no cell, though its program was far from done.
    const bool may_grow =
        !variables.axes().empty() || first_variables_of(session.opening.table) < variables.size();
    const bool is_finished =
        ended == variables.steps() && ending != Ending::pause && (ending != Ending::broken_up || !may_grow);

    const std::vector<RecordSum> sums = sum_of_records(session);
    Spool parts = gather_records(session);
    std::optional<Sealing> sealing;
    session.coordinator.agree_on([&] {
        if (session.comm.is_root()) {
            IndexBuilder& index = *session.root.index;
            index.add(std::move(parts), any, sums);
            std::vector<Overlap> overlaps = index.resolve_overlaps();
            index.trim(counted);
            join_series(session);
            index.keep_only_records(ended, path.space.unused_rooms());
            sealing.emplace(session.root, variables, std::move(overlaps));
        }
    });
    auto report = unpack<CloseReport>(session.comm.broadcast(sealing ? pack(sealing->report()) : Bytes()));
    Amendment amendment;
    amendment.earlier = session.engine().checkpointer.end_run();
    amendment.announce = [&] {
        path.pipeline.with_patches([](PatchApplier& patches) { patches.end_run(); });
        path.pipeline.finish_commits();
    };
    session.coordinator.agree_on([&] {
        if (sealing) {
            path.pipeline.confirm_files();
            path.pipeline.posix().trim();
            path.pipeline.note_news();
            path.pipeline.catch_up_with_news();  // The seal takes a sample of the values.
            amendment.label =
                to_text(Label{session.opening.destination.id,
                              is_finished && report.complete ? FileState::complete : FileState::partial});
            amendment.ranges = ending != Ending::pause ? sealing->ranges() : RangeAttributes();
            sealing->seal(session.opening, std::move(amendment), session.settings.mpi_hints);
        }
    });
    warn_of_overlaps(session, report);
    return report;
}

void close_file(Session& session, Ending ending) {
    CloseReport report = seal_file(session, ending);
    session.coordinator.agree_on([&] {
        if (session.comm.is_root()) {
            if (ending == Ending::called || (ending == Ending::uncalled && report.complete)) {
                remove_unfinished(session.opening.destination, session.settings.file);
            }
            session.root.journal->remove();
            session.root.journal.reset();
            session.root.lock.reset();
        }
    });
    session.report = std::move(report);
    save_profile(session);
}

CloseReport close_writer(Session& session, bool called) {
    if (!session.report || session.coordinator.has_ended()) {
        Engine& engine = session.engine();
        const Flags all = engine.sync_points.join(wants_close | flag_if(!called, may_be_unfinished));
        const bool leaves_holes = has(all, may_be_unfinished) && !engine.masks.empty();
        if (!leaves_holes) {
            engine.checkpointer.finish_masks(true, has(all, has_planned_blocks));
        }
        close_file(session, has(all, may_be_unfinished) ? Ending::uncalled : Ending::called);
        if (session.comm.is_root() && leaves_holes && !session.report.value().complete) {
            session.warn(
                "not every rank called close(), so what was not put to masked variables is missing, and the "
                "file is incomplete");
        }
        if (session.comm.is_root() && session.variables->tracker().is_behind()) {
            session.warn(
                "the schema was changed after the writer took it, and never passed to define(); the file "
                "lacks that change");
        }
    }
    return session.report.value();
}

}  // namespace slabio::detail
