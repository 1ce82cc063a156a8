#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string_view>

#include "formats/address_map.hpp"
#include "geometry/mask.hpp"
#include "support/arena.hpp"
#include "transport/transport.hpp"

namespace slabio::detail {

/// A box of one uncompressed chunk, and where that chunk is in the file.
struct PlacedBox {
    Box box;
    Box chunk;  ///< with its padding
    std::size_t chunk_address;
    std::size_t cell_bytes;
    std::size_t swapped_bytes;

    [[nodiscard]] std::size_t bytes() const { return box.cells() * cell_bytes; }
    /// The file's bytes from its first cell to its last.
    [[nodiscard]] std::size_t begin() const { return address_of(box.start); }
    [[nodiscard]] std::size_t end() const { return address_of(last_cell(box)) + cell_bytes; }

    /// Calls `visit(address, offset among the box's bytes, size)` for each stretch of the file that a run of
    /// the box's cells lies in.
    void for_each_stretch(Run cells,
                          const std::function<void(std::size_t, std::size_t, std::size_t)>& visit) const;
    /// Reads the box, in C order.
    void read(ByteTransport& transport, std::byte* values) const;

private:
    [[nodiscard]] std::size_t address_of(const Shape& cell) const {
        return chunk_address + offset_in(chunk, cell) * cell_bytes;
    }
};

/// `box` with the padding of its chunk, where that makes it one run and so saves time; or else `box` itself.
Box with_padding(const StoredForm& form, const Box& box);

/// A box's values on their way to the file. They are the I/O threads' to change.
struct StagedBox {
    using Write = std::function<void(std::size_t address, ByteSpan bytes)>;

    std::string_view variable;
    PlacedBox place;
    Box padded;                          ///< what `values` has room for
    SharedBytes values;                  ///< of the box, in C order
    std::shared_ptr<const Mask> only{};  ///< the cells of the box to write; null: all
    /// If the holes between those are to be read and written back: room for the file's bytes under the box.
    SharedBytes whole{};

    [[nodiscard]] std::size_t end() const;
    /// Brings the values into the file's form, and hands them to `write`. They last as long as this object.
    void write_to(ByteTransport& transport, const Write& write) const;
};

}  // namespace slabio::detail
