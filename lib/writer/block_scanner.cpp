#include "writer/block_scanner.hpp"

#include <algorithm>

#include "geometry/triangle.hpp"
#include "stats/host/scan.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// A stretch of host memory, end to end: copied to `to` if there is one, or else where it is, or in `room`.
const std::byte* fetched(const Memory& stretch, std::byte* to, std::byte* room) {
    const std::byte* place = to == nullptr ? contiguous(stretch) : nullptr;
    if (place != nullptr) {
        return place;
    }
    gather(stretch, to != nullptr ? to : room);
    return to != nullptr ? to : room;
}

std::byte* moved_by(std::byte* to, std::size_t bytes) {
    return to != nullptr ? to + bytes : nullptr;
}

}  // namespace

BlockScanner::BlockScanner(const OpenVariable& variable, const Piece& piece, ScanTools& tools, bool in_order)
    : variable_(variable),
      piece_(piece),
      tools_(tools),
      bytes_(piece.region.cells() * piece.cell_bytes()),
      team_(stats::team_for(bytes_, variable.threads)),
      in_passing_{variable.knowledge_of(piece) == Knowledge::exact, variable.takes_checksums} {
    Counts& counts = tools.profile.counts;
    counts.puts.add(bytes_);
    if (piece.device) {
        counts.from_device.add(bytes_);
    }
    if (in_passing_.scan) {
        counts.scans.add(bytes_);
    }
    if (in_passing_.scan && cells_in(variable.triangle, piece.region.box) < piece.region.box.cells()) {
        in_passing_.scan = false;
        scan_triangle();
    }
    // A fragment has work for a few threads only, which a copy would have to make up for.
    const bool wants_all_threads =
        in_passing_.scan && team_ > 1 && is_on_host() && contiguous(piece.in_file_order()) != nullptr;
    if (piece.loan) {  // The I/O threads may change it.
        run(piece.in_file_order(), nullptr, std::exchange(in_passing_, {}));
    } else if (wants_all_threads || (in_passing_.hash && !in_order)) {
        afterwards_ = std::exchange(in_passing_, {});
    }
}

void BlockScanner::scan_triangle() {
    constexpr std::size_t rows_at_once = 4096;
    const Memory values = piece_.in_file_order();
    const std::size_t cell_bytes = piece_.cell_bytes();
    ChainBuilder inside;
    std::size_t rows = 0;
    std::size_t before = 0;
    for_each_box_of(piece_.region, [&](const Box& box) {
        for (std::size_t row = box.start[0]; row < end_of(box, 0); ++row) {
            if (const Box part = row_in(variable_.triangle, box, row); part.cells() > 0) {
                const std::size_t first = before + offset_in(box, part.start);
                inside.add(slice(values, first * cell_bytes, part.cells() * cell_bytes));
            }
            if (++rows % rows_at_once == 0) {
                run(inside.finish(), nullptr, {.scan = true});
            }
        }
        before += box.cells();
    });
    run(inside.finish(), nullptr, {.scan = true});
}

void BlockScanner::pass(const Memory& values, std::byte* to) {
    run(values, to, in_passing_);
}

void BlockScanner::run(const Memory& values, std::byte* to, Tasks tasks) {
    if (values.bytes == 0 || (to == nullptr && !tasks.scan && !tasks.hash)) {
        return;
    }
    if (piece_.device) {
        run_on_device(values, to, tasks);
    } else if (tasks.scan && team_ > 1 && values.bytes > stats::stretch_bytes) {
        run_in_threads(values, to, tasks.hash);
    } else {
        run_on_this_thread(values, to, tasks);
    }
}

void BlockScanner::run_on_this_thread(const Memory& values, std::byte* to, Tasks tasks) {
    Profile& profile = tools_.profile;
    const std::size_t most = tasks.scan || tasks.hash ? stats::stretch_bytes : values.bytes;
    std::byte* room = tools_.room.get(stats::stretch_bytes);
    for (std::size_t done = 0; done < values.bytes; done += most) {
        const Memory stretch = slice(values, done, std::min(most, values.bytes - done));
        const std::byte* bytes = nullptr;
        {
            const auto packing = profile.phase(Activity::packing);
            bytes = fetched(stretch, moved_by(to, done), room);
        }
        if (bytes == room) {
            profile.counts.copies.add(stretch.bytes);
        }
        if (tasks.scan) {  // first, since it fetches ahead and the checksum does not
            const auto scanning = profile.phase(Activity::statistics);
            stats::add(tallies_, stats::scan(variable_.numbers, bytes, stretch.bytes));
        }
        if (tasks.hash) {
            const auto hashing = profile.phase(Activity::checksums);
            hash({bytes, stretch.bytes});
        }
    }
}

/// A checksum is one thread's work. The others scan meanwhile, unless it must wait for their copy.
void BlockScanner::run_in_threads(const Memory& values, std::byte* to, bool hashes) {
    Profile& profile = tools_.profile;
    if (to == nullptr && contiguous(values) == nullptr) {
        profile.counts.copies.add(values.bytes);
    }
    const auto fetch = [&](std::size_t from, std::size_t size, std::byte* room) {
        return fetched(slice(values, from, size), moved_by(to, from), room);
    };
    tools_.room.get(stats::stretch_bytes);  // so that nothing throws among the threads
    const auto aside = [&] {
        if (hashes && to == nullptr) {
            run_on_this_thread(values, nullptr, {.hash = true});
        }
    };
    {
        const auto scanning = profile.phase(Activity::statistics);
        stats::add(tallies_, stats::scan_in_threads(variable_.numbers, values.bytes, fetch, team_, aside));
    }
    if (hashes && to != nullptr) {
        const auto hashing = profile.phase(Activity::checksums);
        hash({to, values.bytes});
    }
}

void BlockScanner::run_on_device(const Memory& values, std::byte* to, Tasks tasks) {
    Profile& profile = tools_.profile;
    stats::Errand errand{.numbers = tasks.scan ? std::optional(variable_.numbers) : std::nullopt};
    if (to != nullptr || tasks.hash) {
        errand.arrive = [&](const std::byte* bytes, std::size_t size) {
            run_on_this_thread(memory_at(bytes, size), to, {.hash = tasks.hash});
            to = moved_by(to, size);
        };
    }
    const auto waiting = profile.phase(errand.arrive ? Activity::download : Activity::statistics);
    try {
        stats::add(tallies_, tools_.gpus.run(*piece_.device, values, std::move(errand)));
    } catch (const stats::DeviceError& error) {
        fail(ErrorCode::device, "cannot take box {} of \"{}\" from GPU {}: {}", to_string(piece_.region.box),
             variable_.name, piece_.device->device, error.what());
    }
}

void BlockScanner::hash(ByteSpan bytes) {
    if (bytes.size() == bytes_) {
        checksum_ = checksum(bytes);
        return;
    }
    RunningChecksum& running = tools_.checksum;
    if (hashed_ == 0) {
        running.reset();
    }
    running.add(bytes);
    if ((hashed_ += bytes.size()) == bytes_) {
        checksum_ = running.value();
    }
}

Record BlockScanner::finish() {
    if (afterwards_.scan || afterwards_.hash) {
        run(piece_.in_file_order(), nullptr, afterwards_);
    }
    return {.variable = piece_.variable,
            .box = piece_.region.box,
            .knowledge = variable_.knowledge_of(piece_),
            .ranges = ranges_of(variable_.numbers.kind, tallies_),
            .checksum = checksum_,
            .pattern = piece_.region.pattern};
}

}  // namespace slabio::detail
