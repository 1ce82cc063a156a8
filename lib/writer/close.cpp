// close: the last checkpoint, and then the records move from the journal into the file.
#include "combine/reduction.hpp"
#include "writer/calls.hpp"
#include "writer/profile_file.hpp"
#include "writer/sealing.hpp"
#include "writer/series.hpp"

namespace slabio::detail {
namespace {

/// Collective. Afterwards all values are durable, and the file has all patches.
void make_last_checkpoint(Session& session) {
    Engine& engine = session.engine();
    DataPath& path = engine.path;
    engine.checkpointer.exchange();
    if (session.settings.sync.mode != SyncMode::off &&
        has(session.coordinator.agree(flag_if(path.recorder.has_unsaved(UINT64_MAX), has_unsaved)),
            has_unsaved)) {
        engine.checkpointer.start();
    } else if (path.space.has_changes() || session.settings.sync.mode == SyncMode::off) {
        engine.checkpointer.start_for_metadata();
    }
    path.commits.show(path.space.steps());
    path.commits.finish(true);
}

/// Collective. On rank 0, by variable: what all ranks' records of this run add up to.
std::vector<RecordSum> sum_of_records(Session& session) {
    const VariableTable& variables = *session.variables;
    std::vector<RecordSum> sums;
    session.coordinator.agree_on([&] {
        sums.resize(variables.size());
        session.engine().path.recorder.records().for_each([&](const Record& record) {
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
        entries.add(StepCount{session.variables->steps(), recorder.epoch()});
    }
    session.comm.gather(
        [&](const Communicator::Take& take) {
            coordinator.attempt([&] { recorder.records().pour(entries, take); });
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

void close_file(Session& session) {
    make_last_checkpoint(session);
    const auto sealing_phase = session.profile.phase(Activity::metadata);
    DataPath& path = session.engine().path;
    const VariableTable& variables = *session.variables;
    const RecordedTable& table = session.opening.table;
    const StoredLengths lengths = path.space.lengths();

    const std::vector<RecordSum> sums = sum_of_records(session);
    Spool parts = gather_records(session);
    std::optional<Sealing> sealing;
    session.coordinator.agree_on([&] {
        if (session.comm.is_root()) {
            IndexBuilder& index = *session.root.index;
            index.add(std::move(parts), lengths, sums);
            std::vector<Overlap> overlaps = index.resolve_overlaps();
            index.drop_empty_steps(variables.steps());
            path.pipeline.note_news();
            join_series(index, variables, path);
            if (!sealing.emplace(session.root, variables, lengths, std::move(overlaps)).warning().empty()) {
                session.warn(sealing->warning());
            }
        }
    });
    const Outcome outcome =
        decode_outcome(session.comm.broadcast(sealing ? encode(sealing->outcome(), table) : Bytes()), table);
    if (!outcome.to_fill.empty()) {
        path.fill([&](const DataPath::FillBox& fill) {
            for (const auto& [variable, written] : outcome.to_fill) {
                fill(variable, whole(variables[variable].shape), Coverage(written));
            }
        });
    }
    path.close();
    session.coordinator.agree_on([&] {
        if (sealing) {
            path.pipeline.confirm_files();
            path.pipeline.note_news();
            path.pipeline.prepare_to_read();  // The seal takes a sample of the values.
            sealing->seal(session.opening, session.settings.mpi_hints);
            session.root.journal.reset();
            session.root.lock.reset();
        }
    });
    session.report = outcome.report;
    save_profile(session);
    warn_of_overlaps(session, outcome.report);
}

CloseReport close_writer(Session& session, bool called) {
    if (!session.report || session.coordinator.has_ended()) {
        Engine& engine = session.engine();
        const Flags all = engine.sync_points.join(wants_close | flag_if(!called, may_be_unfinished));
        const bool leaves_holes = has(all, may_be_unfinished) && !engine.masks.empty();
        if (!leaves_holes) {
            engine.checkpointer.exchange_finished(false, true);
        }
        close_file(session);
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
