#include "exchange/small_puts.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <tuple>

namespace slabio::detail {
namespace {

constexpr std::size_t small_bytes = 4 * kibibyte;
constexpr std::size_t puts_kept_apart = 256;
constexpr std::size_t enough_bytes = 256 * kibibyte;
constexpr std::size_t enough_entries = 32768;

/// As a box or with strides, if they are that. The runs are of the tile's C order.
Region region_in(const Box& tile, std::vector<Run> runs) {
    const Shape first = cell_at(tile, runs[0].start);
    const std::size_t last_offset = runs.back().start + runs.back().length - 1;
    const Shape last = cell_at(tile, last_offset);
    Box cells{first, first};
    Shape stride = first;
    bool is_regular = true;
    for (std::size_t d = first.size(), pitch = 1; d-- > 0; pitch *= tile.count[d]) {
        // The first cell that differs from the first in this dimension, or an earlier one.
        const std::size_t next = (runs[0].start / pitch + 1) * pitch;
        const auto run = std::ranges::partition_point(
            runs, [&](const Run& each) { return each.start + each.length <= next; });
        const std::size_t index = run != runs.end() ? cell_at(tile, std::max(run->start, next))[d] : first[d];
        stride[d] = index > first[d] ? index - first[d] : 1;
        is_regular = is_regular && last[d] >= first[d];
        cells.count[d] = is_regular ? (last[d] - first[d]) / stride[d] + 1 : 1;
    }
    const std::size_t count = std::transform_reduce(runs.begin(), runs.end(), std::size_t{0}, std::plus(),
                                                    [](const Run& run) { return run.length; });
    if (is_regular && cells.cells() == count) {
        Region regular = strided_region(cells, stride);
        std::vector<Run> own;
        for_each_strided_run(regular, tile, [&](const Run& run) { append(own, run); });
        if (own == runs) {
            return regular;
        }
    }
    const Box slab = slab_around(tile, runs[0].start, last_offset);
    const std::size_t shift = offset_in(tile, slab.start);
    std::ranges::for_each(runs, [&](Run& run) { run.start -= shift; });
    return region_of(slab, std::move(runs));
}

}  // namespace

bool SmallPuts::is_full() const {
    return bytes_ >= enough_bytes || entries_.size() >= enough_entries;
}

void SmallPuts::add(std::size_t variable, std::size_t tile, const Box& tile_box, const Region& region,
                    const Memory& values) {
    const std::size_t cell_bytes = layouts_[variable].cell_bytes();
    gather(values, values_.get(enough_bytes + small_bytes) + bytes_);
    const auto add_run = [&](const Run& run) {
        entries_.push_back({tile, static_cast<std::uint32_t>(variable), static_cast<std::uint32_t>(bytes_),
                            static_cast<std::uint32_t>(run.start), static_cast<std::uint32_t>(run.length)});
        bytes_ += run.length * cell_bytes;
    };
    values.bytes == cell_bytes&& region.is_box() ? add_run({offset_in(tile_box, region.box.start), 1})
                                                 : for_each_run_in(region, tile_box, add_run);
}

bool SmallPuts::take(const Piece& piece) {
    if (piece.memory.bytes >= small_bytes || piece.device || ++seen_ <= puts_kept_apart) {
        return false;
    }
    if (!piece.map && !entries_.empty() && entries_.back().variable == piece.variable &&
        contains(last_tile_, piece.region.box)) {
        add(piece.variable, entries_.back().tile, last_tile_, piece.region, piece.memory);
        return true;
    }
    for_each_slice(piece, layouts_[piece.variable], [&](const Slice& slice, const Box& tile) {
        add(piece.variable, slice.fragment.tile, last_tile_ = tile, slice.region(tile), slice.memory);
    });
    return true;
}

/// The entries are of one tile, in the order of their puts.
Piece SmallPuts::joined(std::span<Entry> entries) {
    const Layout& layout = layouts_[entries[0].variable];
    const std::size_t cell_bytes = layout.cell_bytes();
    std::vector<Run> runs;
    for (const Entry& entry : entries) {
        runs.push_back({entry.start, entry.length});
    }
    if (!std::ranges::is_sorted(runs, {}, &Run::start)) {
        std::ranges::sort(runs, {}, &Run::start);
    }
    std::vector<Run> united;
    std::vector<std::size_t> before;  // the cells of the runs before each
    std::size_t cells = 0;
    for (const Run& run : runs) {
        if (united.empty() || run.start > united.back().start + united.back().length) {
            united.push_back({run.start, 0});
            before.push_back(cells);
        }
        const std::size_t length =
            std::max(united.back().length, run.start + run.length - united.back().start);
        cells += length - std::exchange(united.back().length, length);
    }
    std::byte* values = joined_.get(enough_bytes + small_bytes);
    auto run = united.begin();
    for (const Entry& entry : entries) {
        const auto has_it = [&](auto each) {
            return each != united.end() && entry.start - each->start < each->length;
        };
        if (!has_it(run) && !has_it(++run)) {
            run = std::prev(std::ranges::upper_bound(united, std::size_t{entry.start}, {}, &Run::start));
        }
        const std::size_t offset =
            before[static_cast<std::size_t>(run - united.begin())] + entry.start - run->start;
        std::memcpy(values + offset * cell_bytes, values_.get(0) + entry.position, entry.length * cell_bytes);
    }
    return {entries[0].variable, region_in(layout.tiling.box(entries[0].tile), std::move(united)),
            memory_at(values, cells * cell_bytes), layout.type};
}

void SmallPuts::flush(const std::function<void(const Piece&)>& store) {
    const auto key_of = [](const Entry& entry) { return std::pair(entry.variable, entry.tile); };
    std::vector<Entry> all = std::exchange(entries_, {});
    bytes_ = 0;
    if (!std::ranges::is_sorted(all, {}, key_of)) {
        std::ranges::stable_sort(all, {}, key_of);
    }
    for (auto first = all.begin(); first != all.end();) {
        const auto end = std::ranges::upper_bound(first, all.end(), key_of(*first), {}, key_of);
        store(joined({std::exchange(first, end), end}));
    }
    all.clear();
    entries_ = std::move(all);
}

}  // namespace slabio::detail
