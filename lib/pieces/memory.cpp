#include "pieces/memory.hpp"

#include <algorithm>
#include <cstring>

#include "geometry/boxes.hpp"
#include "geometry/cells.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

std::byte* pointer_to(std::intptr_t address, std::size_t offset = 0) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): segments and MPI_BOTTOM have no common base pointer
    return reinterpret_cast<std::byte*>(address) + offset;
}

std::ptrdiff_t times(std::size_t count, std::ptrdiff_t stride) {
    return static_cast<std::ptrdiff_t>(count) * stride;
}

void copy_strided(std::byte* memory, std::ptrdiff_t stride, std::size_t rows, std::size_t bytes,
                  Packed& packed) {
    if (packed.instead != nullptr) {
        (*packed.instead)({reinterpret_cast<std::intptr_t>(memory), stride, rows, bytes});
        return;
    }
    const auto pitch = static_cast<std::ptrdiff_t>(bytes);
    if (packed.is_target) {
        copy_rows(memory, stride, packed.next, pitch, rows, bytes);
    } else {
        copy_rows(packed.next, pitch, memory, stride, rows, bytes);
    }
    packed.next += rows * bytes;
}

/// `base` is added to the memory's address.
void copy_part(const Memory& memory, std::intptr_t base, std::size_t from, std::size_t size, Packed& packed) {
    if (memory.arrangement) {
        memory.arrangement->copy(base + memory.address, memory.skip + from, size, packed);
    } else if (packed.instead != nullptr) {
        copy_strided(pointer_to(base + memory.address, from), 0, 1, size, packed);
    } else {
        std::byte* at = pointer_to(base + memory.address, from);
        std::memcpy(packed.is_target ? packed.next : at, packed.is_target ? at : packed.next, size);
        packed.next += size;
    }
}

std::byte* find_part(const Memory& memory, std::intptr_t base, std::size_t from, std::size_t size) {
    return memory.arrangement ? memory.arrangement->find(base + memory.address, memory.skip + from, size)
                              : pointer_to(base + memory.address, from);
}

void visit_segments_of(const Memory& memory, std::intptr_t base,
                       const std::function<void(const void*)>& visit) {
    if (memory.arrangement) {
        memory.arrangement->visit_segments(base + memory.address, visit);
    } else {
        visit(pointer_to(base + memory.address));
    }
}

class Repeat final : public Arrangement {
public:
    Repeat(Memory part, std::ptrdiff_t stride) : part_(std::move(part)), stride_(stride) {}

    void copy(std::intptr_t address, std::size_t from, std::size_t size, Packed& packed) const override {
        const std::size_t each = part_.bytes;
        address += times(from / each, stride_);
        for (from %= each; size > 0; from = 0) {
            std::size_t rows = 1;
            std::size_t bytes = std::min(size, each - from);
            if (!part_.arrangement && bytes == each) {
                rows = size / each;
                bytes = rows * each;
                copy_strided(pointer_to(address + part_.address), stride_, rows, each, packed);
            } else {
                copy_part(part_, address, from, bytes, packed);
            }
            address += times(rows, stride_);
            size -= bytes;
        }
    }

    [[nodiscard]] std::byte* find(std::intptr_t address, std::size_t from, std::size_t size) const override {
        const std::size_t each = part_.bytes;
        return from % each + size > each
                   ? nullptr
                   : find_part(part_, address + times(from / each, stride_), from % each, size);
    }

    void visit_segments(std::intptr_t address, const std::function<void(const void*)>& visit) const override {
        visit_segments_of(part_, address, visit);
    }

    /// Whether more of `memory`, this far apart, would only go on with its repeats.
    static bool is_continued(const Memory& memory, std::ptrdiff_t stride) {
        const auto* repeat = dynamic_cast<const Repeat*>(memory.arrangement.get());
        return repeat != nullptr && memory.bytes % repeat->part_.bytes == 0 &&
               times(memory.bytes / repeat->part_.bytes, repeat->stride_) == stride;
    }

    /// Nothing unless `memory` is repeats of one item.
    static std::optional<std::ptrdiff_t> stride_of(const Memory& memory, std::size_t item_bytes) {
        const auto* repeat = dynamic_cast<const Repeat*>(memory.arrangement.get());
        const bool is_simple = repeat != nullptr && !repeat->part_.arrangement &&
                               repeat->part_.bytes == item_bytes && memory.skip % item_bytes == 0;
        return is_simple ? std::optional(repeat->stride_) : std::nullopt;
    }

private:
    Memory part_;
    std::ptrdiff_t stride_;
};

class Chain final : public Arrangement {
public:
    explicit Chain(std::vector<Memory> parts) : parts_(std::move(parts)) {
        for (const Memory& part : parts_) {
            starts_.push_back(bytes_);
            bytes_ += part.bytes;
        }
    }

    [[nodiscard]] std::size_t bytes() const { return bytes_; }

    void copy(std::intptr_t address, std::size_t from, std::size_t size, Packed& packed) const override {
        std::size_t i = part_at(from);
        for (from -= starts_[i]; size > 0; ++i, from = 0) {
            const std::size_t bytes = std::min(size, parts_[i].bytes - from);
            copy_part(parts_[i], address, from, bytes, packed);
            size -= bytes;
        }
    }

    [[nodiscard]] std::byte* find(std::intptr_t address, std::size_t from, std::size_t size) const override {
        const std::size_t i = part_at(from);
        from -= starts_[i];
        return from + size > parts_[i].bytes ? nullptr : find_part(parts_[i], address, from, size);
    }

    void visit_segments(std::intptr_t address, const std::function<void(const void*)>& visit) const override {
        for (const Memory& part : parts_) {
            visit_segments_of(part, address, visit);
        }
    }

private:
    [[nodiscard]] std::size_t part_at(std::size_t byte) const {
        return static_cast<std::size_t>(std::upper_bound(starts_.begin(), starts_.end(), byte) -
                                        starts_.begin()) -
               1;
    }

    std::vector<Memory> parts_;
    std::vector<std::size_t> starts_;
    std::size_t bytes_ = 0;
};

/// A box of a memory that is itself not contiguous.
class Window final : public Arrangement {
public:
    Window(Memory inner, const Box& frame, const Box& box, std::size_t cell_bytes)
        : inner_(std::move(inner)),
          frame_(frame),
          box_(box),
          cell_bytes_(cell_bytes),
          run_cells_(run_length(box.count, frame.count)) {}

    void copy(std::intptr_t address, std::size_t from, std::size_t size, Packed& packed) const override {
        while (size > 0) {
            const std::size_t bytes = std::min(size, left_in_run(from));
            copy_part(inner_, address, inner_byte(from), bytes, packed);
            from += bytes;
            size -= bytes;
        }
    }

    [[nodiscard]] std::byte* find(std::intptr_t address, std::size_t from, std::size_t size) const override {
        return size > left_in_run(from) ? nullptr : find_part(inner_, address, inner_byte(from), size);
    }

private:
    [[nodiscard]] std::size_t left_in_run(std::size_t byte) const {
        return run_cells_ * cell_bytes_ - byte % (run_cells_ * cell_bytes_);
    }
    [[nodiscard]] std::size_t inner_byte(std::size_t byte) const {
        return offset_in(frame_, cell_at(box_, byte / cell_bytes_)) * cell_bytes_ + byte % cell_bytes_;
    }

    Memory inner_;
    Box frame_;
    Box box_;
    std::size_t cell_bytes_;
    std::size_t run_cells_;
};

/// Only ever cut between cells.
class Picked final : public Arrangement {
public:
    Picked(Memory inner, SharedPicks picks, std::size_t cell_bytes)
        : inner_(std::move(inner)), picks_(std::move(picks)), cell_bytes_(cell_bytes) {}

    void copy(std::intptr_t address, std::size_t from, std::size_t size, Packed& packed) const override {
        if (inner_.arrangement || picks_->back().end != picks_->size() || packed.instead != nullptr) {
            for_each_pick(from, size, [&](std::size_t position, std::size_t cells) {
                copy_part(inner_, address, position * cell_bytes_, cells * cell_bytes_, packed);
            });
            return;
        }
        // Single cells of contiguous memory, as an unstructured mesh has them.
        const auto picks = std::span(*picks_).subspan(from / cell_bytes_, size / cell_bytes_);
        std::byte* const first = pointer_to(address + inner_.address);
        with_known_size(cell_bytes_, [&](auto cell) {
            packed.is_target ? copy_picks<true>(picks, first, packed.next, cell)
                             : copy_picks<false>(picks, first, packed.next, cell);
        });
        packed.next += size;
    }

    [[nodiscard]] std::byte* find(std::intptr_t address, std::size_t from, std::size_t size) const override {
        const auto pick = pick_at(from / cell_bytes_);
        const std::size_t begin = pick == picks_->begin() ? 0 : pick[-1].end;
        return from + size > pick->end * cell_bytes_
                   ? nullptr
                   : find_part(inner_, address, (pick->position - begin) * cell_bytes_ + from, size);
    }

private:
    /// All is passed by value, since a store of bytes would have anything else loaded again for each cell.
    template <bool Packs, class Size>
    static void copy_picks(std::span<const Pick> picks, std::byte* first, std::byte* next, Size cell) {
#pragma GCC unroll 4
        for (const Pick& pick : picks) {
            std::byte* at = first + pick.position * cell;
            std::memcpy(Packs ? next : at, Packs ? at : next, cell);
            next += cell;
        }
    }

    [[nodiscard]] std::vector<Pick>::const_iterator pick_at(std::size_t cell) const {
        return std::partition_point(picks_->begin(), picks_->end(),
                                    [&](auto& pick) { return pick.end <= cell; });
    }

    template <class Visit>
    void for_each_pick(std::size_t from, std::size_t size, Visit visit) const {
        std::size_t cell = from / cell_bytes_;
        const std::size_t end = cell + size / cell_bytes_;
        auto pick = pick_at(cell);
        for (std::size_t skipped = cell - (pick == picks_->begin() ? 0 : pick[-1].end); cell < end;
             skipped = 0) {
            const std::size_t until = std::min(pick->end, end);
            visit(pick->position + skipped, until - cell);
            cell = until;
            ++pick;
        }
    }

    Memory inner_;
    SharedPicks picks_;
    std::size_t cell_bytes_;
};

/// The same memory, as a plain one if it is contiguous.
Memory simplified(const Memory& memory) {
    const std::byte* data = memory.arrangement ? contiguous(memory) : nullptr;
    return data != nullptr ? memory_at(data, memory.bytes) : memory;
}

}  // namespace

Memory memory_at(const void* data, std::size_t bytes) {
    return {reinterpret_cast<std::intptr_t>(data), bytes};
}

Memory shifted(Memory memory, std::ptrdiff_t bytes) {
    memory.address += bytes;
    return memory;
}

Memory slice(Memory memory, std::size_t from, std::size_t size) {
    memory.bytes = size;
    if (!memory.arrangement) {
        return shifted(std::move(memory), static_cast<std::ptrdiff_t>(from));
    }
    memory.skip += from;
    return simplified(memory);
}

Memory repeated(const Memory& part, std::size_t count, std::ptrdiff_t stride) {
    std::ptrdiff_t bytes = 0;
    std::ptrdiff_t reach = 0;
    if (__builtin_mul_overflow(part.bytes, count, &bytes) || __builtin_mul_overflow(stride, count, &reach)) {
        fail(ErrorCode::invalid_argument, "its size or its reach in memory overflows 63 bits");
    }
    Memory result = part;
    result.bytes = static_cast<std::size_t>(bytes);
    if (bytes == 0) {
        return {};
    }
    const bool goes_on = part.arrangement ? Repeat::is_continued(part, stride)
                                          : stride == static_cast<std::ptrdiff_t>(part.bytes);
    if (count == 1 || goes_on) {
        return result;
    }
    return {0, result.bytes, std::make_shared<Repeat>(part, stride)};
}

void ChainBuilder::add(const Memory& part) {
    Memory* last = parts_.empty() ? nullptr : &parts_.back();
    if (last != nullptr && !last->arrangement && !part.arrangement &&
        last->address + static_cast<std::intptr_t>(last->bytes) == part.address) {
        last->bytes += part.bytes;
    } else if (part.bytes > 0) {
        parts_.push_back(part);
    }
}

Memory ChainBuilder::finish() {
    std::vector<Memory> parts = std::exchange(parts_, {});
    if (parts.size() < 2) {
        return parts.empty() ? Memory() : parts[0];
    }
    const auto chain = std::make_shared<Chain>(std::move(parts));
    return {0, chain->bytes(), chain};
}

Memory window(const Memory& memory, const Box& frame, const Box& box, std::size_t cell_bytes) {
    const auto select = [&](const Memory& own, std::size_t bytes) { return window(own, frame, box, bytes); };
    if (auto result =
            memory.arrangement ? memory.arrangement->selected(memory, cell_bytes, select) : std::nullopt) {
        return std::move(*result);
    }
    const std::size_t first = offset_in(frame, box.start);
    const std::size_t cells = box.cells();
    const std::size_t reach = offset_in(frame, last_cell(box)) + 1 - first;
    Memory around = slice(memory, first * cell_bytes, reach * cell_bytes);
    if (reach == cells) {
        return around;
    }
    if (around.arrangement) {
        return {0, cells * cell_bytes, std::make_shared<Window>(memory, frame, box, cell_bytes)};
    }
    Memory result = slice(around, 0, cell_bytes);
    std::size_t pitch = cell_bytes;
    for (std::size_t d = box.count.size(); d-- > 0; pitch *= frame.count[d]) {
        result = repeated(result, box.count[d], static_cast<std::ptrdiff_t>(pitch));
    }
    return result;
}

Memory picked(const Memory& memory, const SharedPicks& picks, std::size_t cell_bytes) {
    const auto select = [&](const Memory& own, std::size_t bytes) { return picked(own, picks, bytes); };
    if (auto result =
            memory.arrangement ? memory.arrangement->selected(memory, cell_bytes, select) : std::nullopt) {
        return std::move(*result);
    }
    return simplified(
        {0, picks->back().end * cell_bytes, std::make_shared<Picked>(memory, picks, cell_bytes)});
}

std::byte* contiguous(const Memory& memory) {
    return find_part(memory, 0, 0, memory.bytes);
}

std::byte* place_of_byte(const Memory& memory, std::size_t number) {
    return find_part(memory, 0, number, 1);
}

std::optional<stats::Rows> evenly_spaced(const Memory& memory, std::size_t item_bytes) {
    const auto stride = contiguous(memory) != nullptr ? static_cast<std::ptrdiff_t>(item_bytes)
                                                      : Repeat::stride_of(memory, item_bytes);
    if (!stride) {
        return std::nullopt;
    }
    return stats::Rows{reinterpret_cast<std::intptr_t>(place_of_byte(memory, 0)), *stride,
                       memory.bytes / item_bytes, item_bytes};
}

void for_each_segment(const Memory& memory, const std::function<void(const void*)>& visit) {
    visit_segments_of(memory, 0, visit);
}

void for_each_rows(const Memory& memory, const stats::Errand::Visit& visit) {
    Packed nowhere{nullptr, true, &visit};
    copy_part(memory, 0, 0, memory.bytes, nowhere);
}

void gather(const Memory& memory, std::byte* to) {
    Packed packed{to, true};
    copy_part(memory, 0, 0, memory.bytes, packed);
}

void scatter(const std::byte* from, const Memory& memory) {
    Packed packed{const_cast<std::byte*>(from), false};  // It is only read.
    copy_part(memory, 0, 0, memory.bytes, packed);
}

}  // namespace slabio::detail
