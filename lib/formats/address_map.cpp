#include "formats/address_map.hpp"

#include <algorithm>

#include "geometry/tiling.hpp"
#include "support/arithmetic.hpp"

namespace slabio::detail {

std::size_t StoredForm::chunk_number(const Shape& cell) const {
    std::size_t number = 0;
    for (std::size_t d = 0; d < cell.size(); ++d) {
        number = number * divide_up(shape[d], chunk[d]) + cell[d] / chunk[d];
    }
    return number;
}

Box StoredForm::chunk_box(const Shape& cell) const {
    Box box{cell, chunk};
    for (std::size_t d = 0; d < cell.size(); ++d) {
        box.start[d] -= cell[d] % chunk[d];
    }
    return box;
}

Box StoredForm::chunk_box(std::size_t number) const {
    Box box{chunk, chunk};
    for (std::size_t d = chunk.size(); d-- > 0;) {
        const std::size_t chunks = d == 0 ? SIZE_MAX : divide_up(shape[d], chunk[d]);
        box.start[d] = number % chunks * chunk[d];
        number /= chunks;
    }
    return box;
}

std::size_t StoredForm::chunks_in(std::size_t rows) const {
    if (shape.empty()) {
        return 1;
    }
    const Shape lengths = with_first(rows, without_first(shape));
    return lengths.cells() == 0 ? 0 : chunk_count(lengths, chunk);
}

bool ChunkRun::absorb(const ChunkRun& next) {
    const std::uint64_t distance = count == 1 ? next.address - address : stride;
    const bool goes_on = variable == next.variable && first + count == next.first &&
                         next.address == address + count * distance &&
                         (next.count == 1 || next.stride == distance) &&
                         compressed_bytes + next.compressed_bytes == 0;
    if (goes_on) {
        stride = distance;  // Modulo 2^64, so it may lead backwards.
        count += next.count;
    }
    return goes_on;
}

void append(std::vector<ChunkRun>& runs, const ChunkRun& run) {
    if (runs.empty() || !runs.back().absorb(run)) {
        runs.push_back(run);
    }
}

std::optional<ChunkRun> AddressMap::add(const ChunkRun& run) {
    if (run.compressed_bytes > 0) {
        const auto [held, is_new] = runs_.try_emplace({run.variable, run.first}, run);
        if (is_new || held->second.address == run.address) {
            held->second = run.serial > held->second.serial ? run : held->second;
            return std::nullopt;
        }
        return run.serial > held->second.serial ? std::exchange(held->second, run) : run;
    }
    for (const Run& gap : gaps(run.variable, {run.first, run.count})) {
        const ChunkRun part = run.part(gap.start, gap.length);
        const auto after = runs_.upper_bound({run.variable, gap.start});
        if (after == runs_.begin() || !std::prev(after)->second.absorb(part)) {
            runs_.emplace_hint(after, std::pair(run.variable, gap.start), part);
        }
    }
    return std::nullopt;
}

const ChunkRun* AddressMap::run_of(std::size_t variable, std::size_t chunk) const {
    const auto after = runs_.upper_bound({variable, chunk});
    const ChunkRun* run = after == runs_.begin() ? nullptr : &std::prev(after)->second;
    return run != nullptr && run->variable == variable && chunk - run->first < run->count ? run : nullptr;
}

std::optional<ChunkRun> AddressMap::find(std::size_t variable, std::size_t chunk) const {
    const ChunkRun* run = run_of(variable, chunk);
    return run != nullptr ? std::optional(run->part(chunk)) : std::nullopt;
}

std::vector<Run> AddressMap::gaps(std::size_t variable, Run chunks) const {
    const std::size_t end = chunks.start + chunks.length;
    const ChunkRun* first = run_of(variable, chunks.start);
    std::size_t next = first != nullptr ? first->first + first->count : chunks.start;
    std::vector<Run> found;
    for (auto each = runs_.lower_bound({variable, next}); next < end; ++each) {
        const bool is_last = each == runs_.end() || each->first >= std::pair(variable, end);
        if (const std::size_t stop = is_last ? end : each->second.first; next < stop) {
            found.push_back({next, stop - next});
        }
        if (is_last) {
            break;
        }
        next = each->second.first + each->second.count;
    }
    return found;
}

std::vector<ChunkRun> AddressMap::runs() const {
    std::vector<ChunkRun> all;
    all.reserve(runs_.size());
    for (const auto& [key, run] : runs_) {
        all.push_back(run);
    }
    return all;
}

}  // namespace slabio::detail
