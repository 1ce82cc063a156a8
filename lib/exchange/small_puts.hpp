#pragma once

#include <functional>
#include <vector>

#include "exchange/fragment.hpp"
#include "support/bytes.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// Joins small puts, each of which would otherwise cost a record that is larger than its values.
class SmallPuts {
public:
    /// `layouts` outlives it.
    explicit SmallPuts(const std::vector<Layout>& layouts) : layouts_(layouts) {}

    /// Copies a piece if it is one to join. The first few after a fence are not, and keep their own records.
    bool take(const Piece& piece);
    [[nodiscard]] bool empty() const { return entries_.empty(); }
    [[nodiscard]] bool is_full() const;
    /// Hands on what it has, as one piece for each tile. Of two puts to a cell, that has the later.
    void flush(const std::function<void(const Piece&)>& store);
    void begin_epoch() { seen_ = 0; }

private:
    struct Entry {
        std::size_t tile;
        std::uint32_t variable;
        std::uint32_t position;  ///< of its values
        std::uint32_t start;     ///< in the tile's C order
        std::uint32_t length;
    };

    void add(std::size_t variable, std::size_t tile, const Box& tile_box, const Region& region,
             const Memory& values);
    [[nodiscard]] Piece joined(std::span<Entry> entries);

    const std::vector<Layout>& layouts_;
    std::size_t seen_ = 0;
    std::vector<Entry> entries_;
    Scratch values_;
    std::size_t bytes_ = 0;
    Scratch joined_;
    Box last_tile_;  ///< that of the last entry
};

}  // namespace slabio::detail
