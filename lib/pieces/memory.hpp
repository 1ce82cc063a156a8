#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include <slabio/view.hpp>

#include "stats/device/device.hpp"

namespace slabio::detail {

// A `Memory` is a small tree of repeats, chains and selections. It is walked, and never flattened into one
// entry for each run.

/// The packed side of a copy, which moves along as it is filled or emptied.
struct Packed {
    std::byte* next;
    bool is_target;
    const stats::Errand::Visit* instead = nullptr;  ///< is told of the rows, and nothing is copied
};

/// How the bytes of a `Memory` that is not contiguous lie around its address.
class Arrangement {
public:
    Arrangement() = default;
    virtual ~Arrangement() = default;
    Arrangement(const Arrangement&) = delete;
    Arrangement& operator=(const Arrangement&) = delete;

    /// Copies `size` bytes from number `from` on.
    virtual void copy(std::intptr_t address, std::size_t from, std::size_t size, Packed& packed) const = 0;
    /// Where those bytes are if they lie end to end, or else null.
    [[nodiscard]] virtual std::byte* find(std::intptr_t address, std::size_t from,
                                          std::size_t size) const = 0;
    /// Visits the first byte of each part that may have been allocated by itself.
    virtual void visit_segments(std::intptr_t address, const std::function<void(const void*)>& visit) const {
        visit(find(address, 0, 1));
    }

    using Select = std::function<Memory(const Memory& memory, std::size_t cell_bytes)>;
    /// Some cells of a memory that has this arrangement, if they are better selected beneath it.
    [[nodiscard]] virtual std::optional<Memory> selected(const Memory& /*whole*/, std::size_t /*cell_bytes*/,
                                                         const Select& /*select*/) const {
        return std::nullopt;
    }
};

Memory memory_at(const void* data, std::size_t bytes);
Memory shifted(Memory memory, std::ptrdiff_t bytes);
Memory slice(Memory memory, std::size_t from, std::size_t size);

/// `count` times `part`, each `stride` bytes after the one before. Throws if that overflows.
Memory repeated(const Memory& part, std::size_t count, std::ptrdiff_t stride);

/// Builds a memory of parts that follow one another, joining those that touch.
class ChainBuilder {
public:
    void add(const Memory& part);
    [[nodiscard]] Memory finish();

private:
    std::vector<Memory> parts_;
};

/// The cells of `box`, out of a memory that holds those of `frame` in C order.
Memory window(const Memory& memory, const Box& frame, const Box& box, std::size_t cell_bytes);

/// Cells that follow one another in a memory.
struct Pick {
    std::size_t position;  ///< of the first
    std::size_t end;       ///< how many cells this pick and all before it have
};
using SharedPicks = std::shared_ptr<const std::vector<Pick>>;

/// Some cells of a memory, in any order. There is at least one pick.
Memory picked(const Memory& memory, const SharedPicks& picks, std::size_t cell_bytes);

/// Where the bytes are if they lie end to end, or else null.
std::byte* contiguous(const Memory& memory);
std::byte* place_of_byte(const Memory& memory, std::size_t number);
/// The bytes as items of `item_bytes`, if those lie at equal distances. They may be end to end.
std::optional<stats::Rows> evenly_spaced(const Memory& memory, std::size_t item_bytes);
/// Visits the first byte of each part of a view that may have been allocated by itself.
void for_each_segment(const Memory& memory, const std::function<void(const void*)>& visit);
/// Visits the rows that `gather` would copy, in order, and reads none.
void for_each_rows(const Memory& memory, const stats::Errand::Visit& visit);

void gather(const Memory& memory, std::byte* to);
void scatter(const std::byte* from, const Memory& memory);

}  // namespace slabio::detail
