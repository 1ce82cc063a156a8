#include "interpose/meetings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <thread>

namespace slabio::interpose {

using namespace std::chrono_literals;

Meetings::Meetings(MPI_Comm comm, std::string name, std::function<bool()> work)
    : name_(std::move(name)), work_(std::move(work)) {
    MPI_Comm_dup(comm, &comm_);
    std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
    int length = 0;
    MPI_Get_processor_name(host.data(), &length);
    host_ = static_cast<std::int64_t>(std::hash<std::string_view>()(host.data()) >> 1U);
}

Meetings::Numbers Meetings::numbers_of(const Note& own, bool tries) const {
    return {own, -own.call, host_, -host_, tries ? 1 : 0, tries ? 0 : 1};
}

void Meetings::start(const Numbers& own) {
    Reduction& reduction = reductions_.emplace_back(Reduction{own});
    MPI_Iallreduce(MPI_IN_PLACE, &reduction.numbers, sizeof own / sizeof own.host, MPI_INT64_T, MPI_MAX,
                   comm_, &reduction.request);
}

std::optional<Meetings::Numbers> Meetings::result(Clock::time_point deadline) {
    for (Clock::time_point idle_since = Clock::now();;) {
        int is_done = 0;
        MPI_Test(&reductions_.front().request, &is_done, MPI_STATUS_IGNORE);
        const Clock::time_point now = Clock::now();
        if (is_done != 0) {
            Numbers all = reductions_.front().numbers;
            reductions_.pop_front();
            if (reductions_.empty()) {
                all.note.calls_differ = all.note.call != -all.negated_call ? 1 : 0;
                all.note.hosts_differ = all.host != -all.negated_host ? 1 : 0;
                return all;
            }
        } else if (now >= deadline) {
            return std::nullopt;
        } else if (int rank = 0; now - idle_since > unusual_wait_) {
            MPI_Comm_rank(comm_, &rank);
            fmt::print(stderr,
                       "slabio: {}: rank {} has waited {} s for the other ranks, in a collective call\n",
                       name_, rank, unusual_wait_.count());
            unusual_wait_ *= 2;
        } else if (now - idle_since > 3us && work_()) {
            idle_since = now;
        } else if (now - idle_since > 2ms) {
            std::this_thread::sleep_for(50us);
        } else if (now - idle_since > 3us) {
            std::this_thread::yield();
        }
    }
}

Note Meetings::meet(const Note& own) {
    for (;;) {
        start(numbers_of(own, false));
        if (const Numbers all = result().value(); all.tries == 0) {
            return all.note;
        }
        start({});
        result();
    }
}

std::optional<Note> Meetings::try_to_meet(const Note& own) {
    start(numbers_of(own, true));
    const std::optional<Numbers> all = result(Clock::now() + patience_);
    start({.note = {}, .is_gone = all ? 0 : 1});
    const bool have_met = all && result().value().is_gone == 0 && all->insists == 0;
    patience_ = have_met ? longest_patience : std::max(patience_ / 2, 20ms);
    return have_met ? std::optional(all->note) : std::nullopt;
}

void Meetings::close() {
    MPI_Comm_free(&comm_);
}

}  // namespace slabio::interpose
