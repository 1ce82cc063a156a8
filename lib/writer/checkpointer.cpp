#include "writer/checkpointer.hpp"

#include <algorithm>

#include "geometry/cell_set.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// What a rank says in the agreements of a fence. The upper half is a set of variables.
enum FenceFlag : Flags {
    has_delta = first_free_flag,
    remembers_much = first_free_flag << 1U,
    has_blocked_tiles = first_free_flag << 2U,
    has_new_places = first_free_flag << 3U,
    holds_values = first_free_flag << 4U,  ///< that are not published
    repeats_steps = first_free_flag << 5U,
};
constexpr unsigned first_variable_bit = 32;

}  // namespace

Checkpointer::Checkpointer(const Communicator& comm, Coordinator& coordinator, DataPath& path,
                           const VariableTable& variables, Masks& masks, const Plan& plan,
                           bool follows_a_kill)
    : ended_steps(variables.steps()),
      comm_(comm),
      coordinator_(coordinator),
      path_(path),
      variables_(variables),
      masks_(masks),
      plan_(plan),
      is_taking_over_(follows_a_kill),
      counted_(count_of(variables.steps())) {}

void Checkpointer::fence() {
    TileCache& cache = path_.cache;
    Recorder& recorder = path_.recorder;
    path_.mail.pause(false);
    coordinator_.attempt([&] { path_.send_all(); });
    coordinator_.wait_until([&] { return path_.mail.has_all_replies() || coordinator_.failure(); }, {});
    const Flags all = coordinator_.agree(
        flag_if(recorder.has_delta(), has_delta) | flag_if(recorder.remembers_much(), remembers_much) |
        flag_if(path_.repeats_steps, repeats_steps) | Flags{cache.unpublished()} << first_variable_bit);
    path_.mail.pause(true);
    if (has(all, repeats_steps) && comm_.is_root()) {
        path_.note_repeated_step();
    }
    path_.repeats_steps = has(all, repeats_steps);
    const auto unpublished = static_cast<TileCache::Variables>(all >> first_variable_bit);
    if (unpublished != 0 || cache.awaited() != 0) {
        path_.pipeline.note_news();
    }
    cache.wait_for(unpublished);
    if (has(all, has_delta)) {
        share_coverage(has(all, remembers_much));
    }

    coordinator_.attempt([&] {
        cache.end_epoch([&](std::size_t variable, std::size_t tile) {
            return path_.owner_of(variable, tile) == comm_.rank();
        });
    });
    Flags state = finish_compressed();
    if (has(state, has_blocked_tiles)) {
        publish();
        state = finish_compressed();
    }
    cache.begin_epoch();
    path_.outbox.begin_epoch();
    path_.begin_epoch();
    path_.note_fence(!has(state, holds_values));
}

/// Compressed tiles need rank 0 for their places, so they cannot wait for a later save. Gives the state of
/// all ranks then.
Flags Checkpointer::finish_compressed() {
    TileCache& cache = path_.cache;
    CommitPipeline& pipeline = path_.pipeline;
    coordinator_.attempt([&] { cache.pack_all(); });
    coordinator_.wait_until(
        [&] {
            if (!pipeline.has_written(pipeline.writes_queued()) && cache.is_packing()) {
                coordinator_.attempt([&] { pipeline.wait_for_progress(std::chrono::microseconds(200)); });
            }
            return (!cache.is_packing() && path_.mail.has_all_answers()) || path_.mail.others_failure() ||
                   coordinator_.failure();
        },
        {});
    const Flags all = coordinator_.agree(
        flag_if(cache.has_blocked(), has_blocked_tiles) |
        flag_if(path_.space.has_places_to_share(), has_new_places) |
        flag_if(!cache.empty() || !pipeline.has_published(pipeline.writes_queued()), holds_values));
    if (has(all, has_new_places)) {
        path_.space.share_places();
    }
    return all;
}

/// Waits until all ranks have published all their writes.
void Checkpointer::publish() {
    coordinator_.agree_on([&] { path_.pipeline.publish_writes(); });
    path_.pipeline.note_news();
    path_.cache.wait_for(0);
}

void Checkpointer::share_coverage(bool forgets_maps) {
    Recorder& recorder = path_.recorder;
    has_puts_ = true;
    if (forgets_maps) {
        recorder.forget_maps();
    }
    Bytes own;
    coordinator_.attempt([&] { own = recorder.take_delta(); });
    const Bytes merged = comm_.broadcast(comm_.fold(std::move(own), [&](ByteSpan deltas) {
        Bytes fewer;
        coordinator_.attempt([&] { fewer = recorder.merge_deltas(deltas); });
        return fewer;
    }));
    // No rank writes by what it has learnt unless all have learnt the same.
    coordinator_.agree_on([&] { recorder.learn(merged); });
}

/// Of the masked variables that are about to get their holes filled.
Masks::Planned Checkpointer::share_plans(bool is_the_end) {
    Encoder own;
    coordinator_.attempt([&] {
        plan_.for_each([&](std::size_t variable, const Box& box) {
            if (variables_[variable].masked && (is_the_end || variables_[variable].has_steps)) {
                own.number(variable);
                own.box(box);
            }
        });
    });
    Masks::Planned planned;
    if (has(coordinator_.agree(flag_if(own.size() > 0, first_free_flag)), first_free_flag)) {
        const Bytes all = comm_.all_gather(own.bytes());
        coordinator_.attempt([&] {
            for (Decoder decoder(all); !decoder.done();) {
                CellSet& cells = planned[decoder.number()];
                cells.insert({decoder.box()});
            }
        });
    }
    return planned;
}

void Checkpointer::finish_masks(bool is_the_end, bool any_plans) {
    if (is_the_end ? !masks_.empty() : masks_.any_has_steps()) {
        const Masks::Planned planned = any_plans ? share_plans(is_the_end) : Masks::Planned();
        coordinator_.attempt([&] { masks_.put_holes(is_the_end, planned); });
        fence();
    }
}

StepCount Checkpointer::count_of(std::size_t steps) const {
    StepCount count{steps};
    for (const VariableTable::Axis& axis : variables_.axes()) {
        if (!axis.counts_steps && !axis.variables.empty()) {
            count.rows[axis.variables[0]] = axis.length;
        }
    }
    return count;
}

bool Checkpointer::has_news(std::size_t steps) const {
    const auto& axes = path_.space.axes();
    for (std::size_t number = 0; number < axes.size(); ++number) {
        if (axes[number].shown <
            (number == variables_.steps_axis() ? steps : variables_.axes()[number].length)) {
            return true;
        }
    }
    return has_puts_ || path_.space.has_definitions() || count_of(steps) != counted_;
}

void Checkpointer::flush() {
    if (path_.shared_file) {
        path_.cache.write_together(*path_.shared_file, coordinator_);
    } else {
        coordinator_.attempt([&] { path_.cache.flush(); });
    }
}

void Checkpointer::fill(const std::function<void(const FillBox&)>& choose) {
    bool has_any = false;
    choose([&](std::size_t variable, const Box& box) {
        if (!std::exchange(has_any, true)) {
            flush();
            publish();
        }
        const OpenVariable& open = variables_[variable];
        // Other programs look at no cell outside a triangle, unless it has a fill value or lies in a chunk
        // that HDF5 would fill.
        const bool is_only_wanted =
            !open.has_fill_attribute && open.fill != Fill::first && path_.space.form(variable).is_early;
        coordinator_.attempt([&] {
            path_.layout(variable).tiling.for_each_fragment(
                box, [&](std::size_t tile, const Box& /*tile_box*/, const Box& part) {
                    if (path_.owner_of(variable, tile) == comm_.rank() &&
                        a_gap_in({part}, path_.recorder.known(variable),
                                 is_only_wanted ? open.triangle : Triangle::none)) {
                        path_.cache.fill(variable, tile,
                                         is_only_wanted && open.triangle != Triangle::none
                                             ? TileWork::Kind::fill_wanted
                                             : TileWork::Kind::fill);
                    }
                });
        });
    });
    if (has_any) {  // A rank that has all of such a tile may write it next.
        coordinator_.attempt([&] { path_.cache.submit(); });
        finish_compressed();
        publish();
        path_.cache.begin_epoch();
        path_.space.report(path_.take_unreported());
        has_puts_ = true;
    }
}

/// The rows that are about to show, of the variables whose chunks show with them.
void Checkpointer::for_each_early_box(std::size_t steps, const FillBox& visit) const {
    for (std::size_t number = 0; number < variables_.axes().size(); ++number) {
        const std::size_t shown = path_.space.axes()[number].shown;
        const std::size_t length =
            number == variables_.steps_axis() ? steps : variables_.axes()[number].length;
        for (const std::size_t variable :
             length > shown ? variables_.axes()[number].variables : std::vector<std::size_t>()) {
            if (const StoredVariable& stored = path_.cache.variable(variable);
                stored.is_filled && stored.form.is_early) {
                visit(variable, steps_of(variables_[variable].shape, shown, length - shown));
            }
        }
    }
}

/// A chunk of several tiles enters the index as a whole, and an early one as soon as its rows do. A killed
/// run may have written any in part.
void Checkpointer::fill_what_will_show(std::size_t steps) {
    const bool is_taking_over = std::exchange(is_taking_over_, false);
    const auto may_lack_cells = [&](std::size_t variable) {
        const StoredVariable& stored = path_.cache.variable(variable);
        return stored.is_filled && !stored.form.is_early &&
               (!stored.tiling.has_whole_chunks() || is_taking_over);
    };
    bool asks_root = false;
    for (std::size_t variable = 0; variable < variables_.size(); ++variable) {
        asks_root = asks_root || (may_lack_cells(variable) && variables_[variable].shape.cells() > 0);
    }
    const std::vector<ChunkRun> entering =
        asks_root ? path_.space.chunks(false, may_lack_cells) : std::vector<ChunkRun>();
    fill([&](const FillBox& fill) {
        const auto fill_if_lacking = [&](std::size_t variable, const Box& box) {
            if (box.cells() > 0 && !path_.recorder.known(variable).holes_in({box}).empty()) {
                fill(variable, box);
            }
        };
        for (const ChunkRun& run : entering) {
            const Box array = whole(path_.layout(run.variable).tiling.shape());
            for (std::size_t chunk = run.first; chunk < run.first + run.count; ++chunk) {
                fill_if_lacking(run.variable,
                                intersection(path_.space.form(run.variable).chunk_box(chunk), array));
            }
        }
        for_each_early_box(steps, fill_if_lacking);
    });
}

void Checkpointer::write_all(std::size_t steps, bool cuts) {
    FileSpace& space = path_.space;
    flush();
    space.report(path_.take_unreported());
    fill_what_will_show(steps);
    for (std::size_t number = 0; number < variables_.axes().size(); ++number) {
        const std::size_t length =
            number == variables_.steps_axis() ? steps : variables_.axes()[number].length;
        if (cuts) {
            space.shorten(number, length);
        }
        space.show(number, length);
    }
    space.end_patch(path_.checkpoint + 1, true);
    has_puts_ = false;
    has_patches_ = true;
}

void Checkpointer::count(std::size_t steps, std::vector<Record> revocations) {
    counted_ = count_of(steps);
    batches_ = path_.outbox.batches();
    ++path_.checkpoint;
    if (comm_.is_root()) {
        MetadataCommit& commit = path_.space.next_commit();
        commit.count = {steps, path_.recorder.epoch(), counted_.rows.empty() ? 0 : path_.checkpoint,
                        counted_.rows};
        commit.count_checkpoint = path_.checkpoint;
        commit.revocations = std::move(revocations);
    }
    if (path_.seat.is_committer()) {
        path_.timer.note_unsaved(DataPath::Clock::now(), true);
    }
}

void Checkpointer::save_definitions() {
    path_.space.end_patch(++path_.checkpoint, false);
    has_patches_ = true;
    if (path_.seat.is_committer()) {
        path_.timer.note_unsaved(DataPath::Clock::now());
    }
}

void Checkpointer::start() {
    coordinator_.attempt([&] { path_.save(true); });
    started_ = path_.checkpoint;
    path_.timer.note_checkpoint(DataPath::Clock::now());
}

void Checkpointer::await_commits() {
    CommitPipeline& pipeline = path_.pipeline;
    coordinator_.attempt([&] { pipeline.finish_commits(); });
    const Flags all = coordinator_.agree(
        flag_if(!path_.cache.empty() || !pipeline.has_published(pipeline.writes_queued()), holds_values));
    path_.note_fence(!has(all, holds_values));
    pipeline.note_news();
}

void Checkpointer::save_last() {
    path_.pipeline.expect_last_commit();
    start();
    await_commits();
}

void Checkpointer::finish(bool insists) {
    CommitPipeline& pipeline = path_.pipeline;
    await_commits();
    complete_ = std::max(complete_, started_);
    pipeline.note_complete(complete_);
    path_.outbox.drop_logs(batches_);
    if (std::exchange(has_patches_, false) || insists) {
        coordinator_.agree_on([&] {
            pipeline.with_patches([complete = complete_, insists](PatchApplier& patches) {
                patches.note_complete(complete);
                patches.write_ready(insists);
            });
            pipeline.finish_commits();
        });
    }
}

void Checkpointer::make(std::size_t steps, bool insists) {
    write_all(steps);
    count(steps);
    start();
    finish(insists);
}

bool Checkpointer::is_committing() const {
    return path_.seat.is_committer() && complete_ < path_.checkpoint &&
           (path_.saved_checkpoint < path_.checkpoint ||
            !path_.pipeline.has_committed(path_.pipeline.commits_queued()));
}

void Checkpointer::note_all_finished() {
    if (std::exchange(complete_, path_.checkpoint) < path_.checkpoint) {
        path_.pipeline.note_complete(complete_);
        path_.outbox.drop_logs(batches_);
        coordinator_.attempt([&] {
            path_.pipeline.with_patches(
                [complete = complete_](PatchApplier& patches) { patches.note_complete(complete); });
        });
    }
}

Patch Checkpointer::end_run() {
    if (path_.shared_file) {
        coordinator_.insist([&] { at("cannot close the file", [&] { path_.shared_file->close(); }); });
    }
    const auto waiting = std::make_shared<Patch>();
    coordinator_.agree_on([&] {
        path_.space.close();
        path_.pipeline.with_patches([waiting](PatchApplier& patches) { *waiting = patches.hand_over(); });
        path_.pipeline.finish_commits();
    });
    return std::move(*waiting);
}

}  // namespace slabio::detail
