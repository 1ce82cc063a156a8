// How a session closes its file, and gives up what it holds.
#include "support/fail.hpp"
#include "writer/closing.hpp"
#include "writer/profile_file.hpp"
#include "writer/session.hpp"

namespace slabio::detail {

CloseReport Session::close() {
    if (state_ == State::open) {
        attend(wants_close);
        finish();
    }
    if (failure_) {
        throw Error(*failure_);
    }
    return report_;
}

/// Collective.
void Session::finish() {
    collective_checkpoint();
    const auto sealing = profile_.phase(Activity::metadata);
    Encoder own;
    together([&] {
        EntryWriter entries(opening_.table);
        if (comm_.is_root()) {
            entries.add(StepCount{steps_, store_->recorder().epoch()});
        }
        entries.add(store_->recorder().records());
        for (const Bytes& part : entries.take_parts()) {
            own.blob(part);
        }
    });
    const std::vector<RecordSum> sums = sum_of_records();
    std::vector<Bytes> parts;
    comm_.gather(own.take(), [&](ByteSpan each) {
        attempt([&] {
            for (Decoder decoder(each); !decoder.done();) {
                const ByteSpan part = decoder.blob();
                parts.emplace_back(part.begin(), part.end());
            }
        });
    });
    std::optional<Closing> closing;
    together([&] {
        if (comm_.is_root()) {
            root_.index->add(std::move(parts), stored_steps_, sums);
            closing.emplace(root_, store_->targets());
            if (!closing->warning().empty()) {
                warn(closing->warning());
            }
        }
    });
    const Outcome outcome = decode_outcome(
        comm_.broadcast(closing ? encode(closing->outcome(), opening_.table) : Bytes()), opening_.table);
    together([&] {
        for (const auto& [variable, written] : outcome.to_fill) {
            store_->fill(variable, whole(store_->targets()[variable].shape), Coverage(written));
        }
        store_->file().sync();
    });
    together([&] { store_->file().close(); });
    together([&] {
        if (closing) {
            closing->seal(opening_, settings_.mpi_hints);
            root_.journal.reset();
        }
    });
    state_ = State::closed;
    report_ = outcome.report;
    save_profile();
    release();
    if (comm_.is_root() && !report_.overlaps.empty() && !report_.overlaps[0].same_values) {
        const Overlap& overlap = report_.overlaps[0];
        warn(fmt::format(
            "ranks {} and {} both wrote {} of \"{}\" with no collective call between, so either may "
            "have won ({} overlaps in all)",
            overlap.rank, overlap.other_rank, to_string(overlap.box), overlap.variable,
            report_.overlap_count));
    }
}

/// Collective. The data is safe by now, so a failure is only told.
void Session::save_profile() const {
    try {
        if (!settings_.profile.path.empty()) {
            write_profile(comm_, profile_, profile_path_, name_);
        }
    } catch (const Error& error) {
        warn(fmt::format("the file is closed, but its profile is lost: {}", error.what()));
    }
}

void Session::end() noexcept {
    if (state_ != State::open) {
        return;
    }
    const auto busy = profile_.phase(Activity::other);
    const Speaking speaking(notation_);
    const bool unwinding = std::uncaught_exceptions() > exceptions_at_start_;
    try {
        if (unwinding) {
            warn(fmt::format("rank {}: an exception is destroying the writer; saving what was put",
                             comm_.rank()));
            attempt([&] { store_->save_alone(); });
            attend(is_leaving);
        } else {
            close();
        }
    } catch (const std::exception& error) {
        if (!unwinding || state_ != State::closed || failure_->code() != ErrorCode::rank_left) {
            warn(error.what());
        }
    }
}

/// Collective if the file is still open. Gives up all that needs MPI, and the lock.
void Session::release() noexcept {
    try {
        meetings_.drain();
        if (store_) {
            store_->file().close();
        }
    } catch (const std::exception& error) {
        warn(error.what());
    }
    store_.reset();
    root_ = {};
    note_.reset();
    comm_.free();
}

}  // namespace slabio::detail
