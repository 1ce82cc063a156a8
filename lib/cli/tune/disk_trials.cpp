#include "cli/tune/disk_trials.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>

#include <slabio/reader.hpp>
#include <slabio/writer.hpp>

#include "cli/signals.hpp"
#include "comm/mpi_call.hpp"
#include "geometry/tiling.hpp"
#include "pieces/rounding.hpp"
#include "schema/conventions.hpp"
#include "schema/quantization.hpp"
#include "support/fail.hpp"
#include "support/status.hpp"

namespace slabio::cli::tuning {
namespace {

constexpr std::size_t bar_steps = 1000;

/// One array's blocks, numbered in C order after those of the arrays before it.
struct Blocks {
    const Array& array;
    detail::Tiling tiling;
    std::size_t first;
    std::size_t count;
};

std::vector<Blocks> blocks_of(const Workload& sample) {
    std::vector<Blocks> all;
    for (const Array& array : sample.arrays) {
        all.push_back({array, detail::Tiling(array.shape, array.block, array.block.cells()),
                       all.empty() ? 0 : all.back().first + all.back().count,
                       detail::chunk_count(array.shape, array.block)});
    }
    return all;
}

/// The sample gets the chunks that the whole arrays would get, not those that its own size suggests.
Schema trial_schema(Workload sample, const std::vector<Shape>& chunks) {
    for (std::size_t i = 0; i < chunks.size(); ++i) {
        sample.arrays[i].hints.size =
            chunks[i].empty() ? ChunkSize(ChunkRule::contiguous) : ChunkSize(chunks[i]);
    }
    return sample.schema();
}

Settings trial_settings(Settings settings, const Workload& sample, const Workload& workload) {
    settings.file.format = sample.format;
    settings.profile = {};
    settings.chunking = {};
    for (VariableSettings& variable : settings.variables) {
        variable.values.erase("chunking.size");
    }
    // As much between two checkpoints as the program would write, if the sample has that much.
    const double checkpoints =
        static_cast<double>(settings.sync.checkpoints) * sample.bytes() / workload.bytes();
    settings.sync.checkpoints = static_cast<std::size_t>(std::ceil(checkpoints));
    return settings;
}

std::optional<detail::Rounding> rounding_of(const Schema& schema, const std::string& name,
                                            const Settings& settings) {
    const VariableDefinition& variable = *schema.find_variable(name);
    const std::size_t bits = detail::significant_bits_for({&variable, 1}, schema, settings)[0];
    return bits == 0 ? std::nullopt : std::optional(detail::Rounding(variable, {}, bits));
}

}  // namespace

DiskTrials::DiskTrials(const detail::Communicator& comm, const ScratchFolder& folder,
                       const Workload& workload, Payload payload, Clock::time_point start, double seconds)
    : comm_(comm),
      folder_(folder),
      workload_(workload),
      start_(start),
      seconds_(seconds),
      payload_(std::move(payload)),
      bar_("tuning", bar_steps, comm.is_root()) {}

double DiskTrials::now() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
}

double DiskTrials::longest(double seconds) const {
    return static_cast<double>(comm_.allreduce(static_cast<std::uint64_t>(seconds * 1e9), MPI_MAX)) / 1e9;
}

bool DiskTrials::on_any_rank(bool holds) const {
    return comm_.allreduce(holds ? 1 : 0, MPI_MAX) != 0;
}

void DiskTrials::show(double spent) {
    const auto steps = static_cast<std::size_t>(std::min(spent / seconds_, 1.0) * bar_steps);
    if (steps > shown_) {
        bar_.advance(steps - std::exchange(shown_, steps));
    }
}

double DiskTrials::seconds_left() {
    if (on_any_rank(was_interrupted())) {
        detail::fail(ErrorCode::usage, "interrupted; no settings were written");
    }
    const double spent = longest(now());
    show(spent);
    return seconds_ - spent;
}

bool DiskTrials::write(const Workload& sample, const Settings& settings, double most_seconds,
                       double& seconds) {
    const auto ranks = static_cast<std::size_t>(comm_.size());
    const auto rank = static_cast<std::size_t>(comm_.rank());
    const std::vector<Blocks> all = blocks_of(sample);
    std::vector<std::vector<Box>> own(all.size());
    std::deque<detail::Bytes> rooms;
    std::vector<const std::byte*> values;
    Schema schema;
    comm_.all_or_none([&] {
        schema = trial_schema(sample, workload_.chunks(settings));
        payload_.prepare(sample);
        for (std::size_t i = 0; i < all.size(); ++i) {
            for (std::size_t block = (rank + i) % ranks; block < all[i].count; block += ranks) {
                const Box& box = own[i].emplace_back(all[i].tiling.box(block));
                values.push_back(
                    payload_.of(all[i].first + block, all[i].array, box, rooms.emplace_back()).data());
            }
        }
    });
    const WriterOptions options{.settings = trial_settings(settings, sample, workload_)};

    const double begin = now();
    const double deadline = std::min(begin + most_seconds, seconds_);
    Writer writer(comm_.handle(), folder_.file(), schema, options);
    bool stopped = false;
    detail::Status status;  // A rank that has failed or stopped still closes with the others.
    status.insist([&] {
        for (std::size_t i = 0; i < all.size(); ++i) {
            writer.plan(all[i].array, own[i]);
        }
        for (std::size_t i = 0, next = 0; i < all.size(); ++i) {
            const Array& array = all[i].array;
            for (const Box& box : own[i]) {
                stopped = was_interrupted() || now() > deadline;
                if (stopped) {
                    return;
                }
                writer.put(array, box, array.type, values[next++], box.cells());
            }
        }
    });
    status.insist([&] { writer.close(); });
    seconds = longest(now() - begin);
    comm_.all_or_none([&] { status.throw_if_failed(); });
    return !on_any_rank(stopped);
}

bool DiskTrials::check(const Workload& sample, const Settings& settings) const {
    const auto ranks = static_cast<std::size_t>(comm_.size());
    const auto rank = static_cast<std::size_t>(comm_.rank());
    const Reader reader(comm_.handle(), folder_.file());
    bool stopped = false;
    comm_.all_or_none([&] {
        detail::Bytes found;
        detail::Bytes room;
        detail::Bytes wanted;
        for (const auto& [array, tiling, first, count] : blocks_of(sample)) {
            const AnyVariable variable = reader.variable(array.name, array.type);
            const std::optional<detail::Rounding> rounding =
                rounding_of(reader.schema(), array.name, settings);
            for (std::size_t block = count * rank / ranks; block < count * (rank + 1) / ranks; ++block) {
                stopped = was_interrupted() || now() > seconds_;
                if (stopped) {
                    return;
                }
                const Box box = tiling.box(block);
                const detail::ByteSpan values = payload_.of(first + block, array, box, room);
                wanted.assign(values.begin(), values.end());
                if (rounding) {
                    rounding->apply(wanted);
                }
                found.resize(wanted.size());
                reader.get(variable, box, array.type, found.data(), box.cells());
                if (std::memcmp(found.data(), wanted.data(), wanted.size()) != 0) {
                    detail::fail(ErrorCode::io, "{} of \"{}\" was read back with wrong values",
                                 to_string(box), array.name);
                }
            }
        }
    });
    return !on_any_rank(stopped);
}

Timing DiskTrials::run(const Workload& sample, const Settings& settings, double most_seconds) {
    const double left_before = seconds_left();
    Timing timing;
    bool is_whole = false;
    try {
        is_whole = write(sample, settings, most_seconds, timing.seconds) && check(sample, settings);
        std::error_code ignored;
        timing.file_bytes = comm_.allreduce(
            is_whole && comm_.is_root() ? std::filesystem::file_size(folder_.file(), ignored) : 0, MPI_MAX);
    } catch (const Error& error) {
        timing.failure = error;
    }
    detail::wait_for_all_ranks(comm_.handle());
    folder_.clear();
    const double left = seconds_left();
    timing.cost = left_before - left;
    if (timing.failure) {
        timing.end = Timing::End::failed;
    } else if (!is_whole) {
        timing.end = left > 0 ? Timing::End::too_slow : Timing::End::out_of_time;
    }
    return timing;
}

}  // namespace slabio::cli::tuning
