#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "formats/address_map.hpp"
#include "formats/file_image.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {

/// The unpacked chunks of one file that were last read in part, by their addresses. Threads may share it.
class ChunkCache {
public:
    using Chunk = std::shared_ptr<const std::byte>;

    /// Null if it is not here.
    [[nodiscard]] Chunk find(std::size_t address);
    void keep(std::size_t address, Chunk chunk, std::size_t bytes);

private:
    struct Entry {
        std::size_t address;
        Chunk chunk;
        std::size_t bytes;
    };

    std::mutex mutex_;
    std::list<Entry> entries_;  ///< the latest first
    std::map<std::size_t, std::list<Entry>::iterator> places_;
    std::size_t bytes_ = 0;
};

/// The chunks under a box of a variable, as they lie in the file. Reading them takes no library, and so no
/// lock.
struct StoredChunks {
    struct Chunk {
        Box cells;  ///< with the padding; if uncompressed, moved to where the part starts
        Box part;   ///< what is wanted of it
        std::size_t address;
        std::size_t bytes;
    };

    /// Takes in a chunk under the box. An uncompressed one goes in as several, which fit a processor's cache.
    void add(const Box& cells, std::size_t address, std::size_t bytes);
    /// False if much would be read that lies between the cells of an uncompressed box.
    [[nodiscard]] bool is_worthwhile() const;
    /// Where the box starts in the file, if it lies there as one run, and no patch lies over the file.
    [[nodiscard]] std::optional<std::size_t> plain_address() const;
    /// By a sample.
    [[nodiscard]] bool is_cached() const {
        return image.file().is_cached(chunks.at(0).address, chunks[0].bytes);
    }
    /// Calls `visit(address, bytes)` for each stretch of the file that they take.
    void for_each_stretch(const std::function<void(std::size_t, std::size_t)>& visit) const;
    /// The box, in C order.
    void read(std::byte* values, std::size_t threads) const;

    FileImage image;
    std::shared_ptr<ChunkCache> cache;
    StoredForm form;
    Box box;
    std::vector<Chunk> chunks{};
    std::size_t opening = 0;  ///< for whoever opens the file more than once
};

}  // namespace slabio::detail
