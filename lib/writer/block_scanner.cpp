#include "writer/block_scanner.hpp"

#include <algorithm>

#include "geometry/triangle.hpp"
#include "stats/host/scan.hpp"
#include "support/bulk_copy.hpp"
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

class BlockScanner {
public:
    struct Tasks {
        bool scan = false;
        bool hash = false;
    };

    BlockScanner(const OpenVariable& variable, const Piece& piece, const Destined& destined, ScanTools& tools)
        : variable_(variable),
          piece_(piece),
          tools_(tools),
          bytes_(piece.memory.bytes),
          team_(destined.team),
          passes_cache_(destined.passes_cache) {}

    void scan_triangle();
    void run(const Memory& values, std::byte* to, Tasks tasks);
    [[nodiscard]] const stats::Tallies& tallies() const { return tallies_; }
    [[nodiscard]] const std::optional<std::uint64_t>& sum() const { return checksum_; }

private:
    void run_on_this_thread(const Memory& values, std::byte* to, Tasks tasks);
    void run_in_threads(const Memory& values, std::byte* to, bool hashes);
    void run_on_device(const Memory& values, std::byte* to, Tasks tasks);
    void hash(ByteSpan bytes);

    const OpenVariable& variable_;
    const Piece& piece_;
    ScanTools& tools_;
    std::size_t bytes_;
    std::size_t team_;
    bool passes_cache_;
    stats::Tallies tallies_;
    std::size_t hashed_ = 0;
    std::optional<std::uint64_t> checksum_;
};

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
    const std::size_t most = tasks.scan || tasks.hash || passes_cache_ ? stats::stretch_bytes : values.bytes;
    std::byte* room = tools_.room.get(stats::stretch_bytes);
    for (std::size_t done = 0; done < values.bytes; done += most) {
        const Memory stretch = slice(values, done, std::min(most, values.bytes - done));
        const std::byte* bytes = nullptr;
        {
            const auto packing = profile.phase(Activity::packing);
            bytes = fetched(stretch, passes_cache_ ? nullptr : moved_by(to, done), room);
            if (passes_cache_ && to != nullptr) {
                stream_rows(bytes, 0, to + done, 0, 1, stretch.bytes, 0);
            }
        }
        if (bytes == room && to == nullptr) {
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

}  // namespace

void scan_fragment(const OpenVariable& variable, const Piece& fragment, const Destined& destined,
                   ScanTools& tools, Record& record) {
    BlockScanner scanner(variable, fragment, destined, tools);
    record.box = fragment.region.box;
    record.pattern = fragment.region.pattern;
    record.kind = variable.record_kind_of(fragment);
    const bool scans = record.kind == RecordKind::exact;
    const bool is_inside = cells_in(variable.triangle, record.box) == record.box.cells();
    scanner.run(fragment.memory, destined.to, {scans && is_inside, variable.takes_checksums});
    if (scans && !is_inside) {
        scanner.scan_triangle();
    }
    if (destined.passes_cache) {
        finish_streaming();
    }
    record.ranges = ranges_of(variable.numbers.kind, scanner.tallies());
    record.checksum = scanner.sum();
}

}  // namespace slabio::detail
