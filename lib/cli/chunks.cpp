#include "cli/commands.hpp"
#include "cli/json.hpp"

namespace slabio::cli {

void chunks(const Shape& shape, Type type, const ChunkHints& hints, bool json) {
    const Chunking chosen = choose_chunks(shape, type, hints);
    if (json) {
        print({{"chunks", chunks_to_json(chosen.chunks)}, {"reason", chosen.reason}});
    } else if (chosen.chunks.empty()) {
        fmt::print("{}\n", chosen.reason);
    } else {
        fmt::print("{}: {}\n", to_string(chosen.chunks), chosen.reason);
    }
}

}  // namespace slabio::cli
