// A session's start, its puts and its plans. What ranks do at meetings is in session_meetings.cpp.
#include "writer/session.hpp"

#include <algorithm>

#include "comm/cores.hpp"
#include "geometry/boxes.hpp"
#include "geometry/triangle.hpp"
#include "schema/lookup.hpp"
#include "support/fail.hpp"
#include "writer/agreement.hpp"

namespace slabio::detail {

Session::Session(MPI_Comm comm, const std::filesystem::path& path, const Schema& schema,
                 const WriterOptions& options)
    : name_(path.string()), comm_(comm), schema_(schema), unwind_wait_(options.unwind_wait) {
    check_same_arguments(comm_, path, schema, options.mode);
    settings_ = shared_settings(comm_, options);
    check_supported(settings_, schema);
    const std::size_t cores = share_of_cores(comm_);
    // Before the old file is replaced.
    comm_.all_or_none([&] { at("write.buffer", [&] { Scratch().get(2 * settings_.write.buffer); }); });
    opening_ = decode_opening(comm_.from_root(
        [&] { return encode(prepare_file(path, schema, options.mode, settings_, custody_)); }));

    comm_.all_or_none([&] {
        std::vector<Target> targets;
        numbers_.resize(opening_.table.size());
        for (const AnyVariable& variable : opening_.table) {
            const std::size_t index = schema.index_of(variable);
            numbers_[index] = targets.size();
            targets.emplace_back(schema.variables()[index], settings_, cores);
        }
        store_.emplace(comm_, opening_, std::move(targets), settings_);
    });
    comm_.all_or_none([&] { store_->open(comm_.handle(), settings_.mpi_hints); });
    if (settings_.file.fill == Fill::first) {
        together([&] {
            for (std::size_t i = 0; i < numbers_.size(); ++i) {
                store_->fill(i, store_->recorder().missing(i, whole(opening_.table[i].shape)));
            }
            store_->sync();
        });
    }
    if (comm_.size() > 1) {
        note_.emplace(opening_.format != Format::cdf5);
    }
    hook_.emplace([this] {
        end();
        release();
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

void Session::put(const AnyVariable& variable, const Box& box, Type type, const void* values,
                  std::size_t count) {
    check_open();
    std::size_t number = 0;
    try {
        number = number_of(variable);
        check_buffer(variable, box, type, values, count);
    } catch (const Error&) {
        throw rank_error(comm_.rank());
    }
    std::optional<Stop::Kind> stop;
    attempt([&] {
        const ConstCells cells{static_cast<const std::byte*>(values), box, size_of(type)};
        if (const auto block = plan_.take(number, box)) {
            for (const Box& part : block->missing) {
                store_->put(number, cells, part);
            }
            stop = plan_.advance();
        } else if (count > 0) {
            store_->put(number, cells, box);
        }
        if (stop == Stop::Kind::independent) {
            store_->save_alone();
        }
    });
    if (failure_) {
        throw Error(*failure_);
    }
    if (stop && stop != Stop::Kind::independent) {
        attend(stop == Stop::Kind::exchange ? wants_exchange : wants_scheduled);
    }
}

std::vector<Box> Session::plan(const AnyVariable& variable, const std::vector<Box>& boxes) {
    check_open();
    if ((attend(wants_plan) & has_unsaved) != 0) {
        collective_checkpoint();  // A collective call orders what came before it against what follows.
    }
    next_epoch();

    const Bytes roots_name =
        comm_.broadcast({bytes_of(variable.name).begin(), bytes_of(variable.name).end()});
    std::size_t number = 0;
    comm_.all_or_none([&] {
        number = number_of(variable);
        if (text_of(roots_name) != variable.name) {
            fail(ErrorCode::usage, R"(plans "{}" while rank 0 plans "{}")", variable.name,
                 text_of(roots_name));
        }
        for (const Box& box : boxes) {
            check_box(box, variable.name, variable.shape);
        }
    });

    std::vector<Box> lacking;
    together([&] {
        const Triangle triangle = store_->targets()[number].triangle;
        for (const Box& box : boxes) {
            Plan::Block block{store_->recorder().missing(number, box), 0};
            bool wanted = false;
            for (const Box& part : block.missing) {
                wanted = wanted || cells_in(triangle, part) > 0;
                block.buffered_bytes += store_->router().buffered_bytes(number, part);
            }
            if (wanted) {
                plan_.add(number, box, std::move(block));
                lacking.push_back(box);
            }
        }
    });
    reschedule();
    return lacking;
}

void Session::reschedule() {
    const auto& [mode, checkpoints] = settings_.sync;
    if (mode == SyncMode::off) {
        return;
    }
    const bool alone = mode == SyncMode::independent || (note_ && note_->another_will_wait());
    const std::size_t min_blocks = comm_.allreduce(alone ? 0 : plan_.blocks_left(), MPI_MIN);
    const std::size_t most_bytes = comm_.allreduce(plan_.buffered_bytes_left(), MPI_MAX);
    plan_.follow(checkpoint_schedule(plan_.blocks_left(), min_blocks, checkpoints,
                                     buffer_loads(most_bytes, settings_.write.buffer, checkpoints)));
    publish_stops_left();
}

void Session::publish_stops_left() {
    if (note_) {
        note_->set_will_wait(state_ == State::open && plan_.has_collective_stops_left());
    }
}

}  // namespace slabio::detail
