#include "writer/checkpointer.hpp"

namespace slabio::detail {

void Checkpointer::save_alone(bool waits) {
    path_.router->flush();
    // A compressed chunk, a step or a row counts only with the patch that names its place.
    bool needs_patch = false;
    RecordList records = path_.recorder.take_own([&](const Record& record) {
        if (!path_.space.has_committed(record)) {
            return false;
        }
        needs_patch = needs_patch || variables_[record.variable].axis;
        return !variables_[record.variable].compressed;
    });
    path_.pipeline.commit_alone(std::move(records), needs_patch ? path_.commits.under_way() : 0);
    scheduler_.note_checkpoint(Coordinator::Clock::now(), false);
    if (waits) {
        path_.pipeline.finish_commits();
    }
}

void Checkpointer::exchange(const Cut& cut) {
    path_.recorder.note_exchange(std::min(cut.records, path_.recorder.position()));
    path_.router->exchange(cut.fragments);
}

void Checkpointer::exchange_finished(bool any_waits, bool is_the_end) {
    const bool has_holes = is_the_end ? !masks_.empty() : masks_.any_has_steps();
    if (has_holes) {
        share_coverage();
        const Masks::Planned planned = share_plans(is_the_end);
        coordinator_.attempt([&] { masks_.put_holes(is_the_end, planned); });
    }
    if (any_waits || has_holes) {
        exchange();
    }
}

void Checkpointer::prepare_to_show() {
    if (masks_.any_grows()) {
        share_coverage();
        masks_.fill_holes();
    }
}

void Checkpointer::start(const Cut& cut) {
    path_.space.end_patch();
    start_with_patches_so_far(cut);
}

void Checkpointer::start_with_patches_so_far(const Cut& cut) {
    RecordList records;
    coordinator_.attempt(
        [&] { records = path_.recorder.take_unsaved(std::min(cut.records, path_.recorder.position())); });
    path_.space.count_rows();
    path_.commits.start(std::move(records), path_.recorder.take_steps());
    scheduler_.note_checkpoint(Coordinator::Clock::now(), true);
}

void Checkpointer::start_for_metadata() {
    path_.space.end_patch();
    path_.space.count_rows();
    path_.commits.start({}, {});
}

void Checkpointer::finish(bool shows_steps) {
    if (shows_steps) {
        path_.commits.show(path_.space.steps());
    }
    path_.commits.finish();
}

void Checkpointer::next_epoch() {
    constexpr Flags has_delta = WriteOrder::first_user_flag;
    Recorder& recorder = path_.recorder;
    recorder.next_epoch();
    if (has(path_.order.fence(flag_if(recorder.has_delta(), has_delta)), has_delta)) {
        share_coverage();
    }
}

void Checkpointer::end_epoch(bool any_waits) {
    if (any_waits) {
        exchange();
    }
    next_epoch();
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
                Coverage& cells = planned[decoder.number()];
                cells.insert({decoder.box()});
            }
        });
    }
    return planned;
}

void Checkpointer::share_coverage() {
    if (comm_.size() == 1) {
        return;
    }
    Recorder& recorder = path_.recorder;
    Bytes own;
    coordinator_.attempt([&] { own = recorder.take_delta(); });
    const Bytes merged = comm_.broadcast(comm_.fold(std::move(own), [&](ByteSpan deltas) {
        Bytes fewer;
        coordinator_.attempt([&] { fewer = recorder.merge_deltas(deltas); });
        return fewer;
    }));
    coordinator_.agree_on([&] { recorder.learn(merged); });
}

}  // namespace slabio::detail
