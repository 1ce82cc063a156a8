#include "storage/compressed_chunks.hpp"

#include "geometry/cells.hpp"
#include "support/bulk_copy.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t enough_to_place = 4 * mebibyte;
/// Held chunks pass through rank 0's memory, so they are committed once they have this much.
constexpr std::size_t held_bytes_limit = 2 * mebibyte;

}  // namespace

ChunkCompressor& CompressedChunks::compressor() {
    if (!compressor_) {
        compressor_ = make_compressor();
    }
    return *compressor_;
}

void CompressedChunks::fill(std::size_t variable, std::byte* values, std::size_t cells) const {
    const Bytes& value = fill_values_[variable];
    repeat(value.data(), value.size(), values, cells * space_.form(variable).cell_bytes);
}

void CompressedChunks::read(std::size_t variable, const Box& box, std::byte* values) {
    const StoredForm& form = space_.form(variable);
    const std::optional<ChunkRun> place = space_.place_of(variable, box.start);
    if (!place) {
        fill(variable, values, box.cells());
        return;
    }
    at(fmt::format("cannot read back box {} of \"{}\"", to_string(box), table_[variable].name), [&] {
        pipeline_.prepare_to_read();
        Bytes stored(place->compressed_bytes);
        pipeline_.transport().read(place->address, stored);
        held_.lay_over(place->address, stored);
        std::byte* chunk = chunk_.get(form.chunk_bytes());
        compressor().decompress(form, stored, chunk);
        copy_cells({chunk, form.chunk_box(box.start), form.cell_bytes}, {values, box, form.cell_bytes}, box);
        swap_bytes({values, box.cells() * form.cell_bytes}, form.swapped_bytes);
    });
}

void CompressedChunks::read_to_merge(std::size_t variable, const Box& box, std::byte* values) {
    const auto writing = profile_.phase(Activity::writing);
    if (space_.place_of(variable, box.start)) {
        profile_.counts.read_backs.add(box.cells() * space_.form(variable).cell_bytes);
    }
    read(variable, box, values);
}

void CompressedChunks::collect(std::size_t variable, const Box& box, const std::byte* values) {
    const auto writing = profile_.phase(Activity::writing);
    const StoredForm& form = space_.form(variable);
    if (const Box all = form.chunk_box(box.start); all != box || form.swapped_bytes > 1) {
        std::byte* chunk = chunk_.get(form.chunk_bytes());
        fill(variable, chunk, all.cells());
        copy_cells({values, box, form.cell_bytes}, {chunk, all, form.cell_bytes}, box);
        swap_bytes({chunk, form.chunk_bytes()}, form.swapped_bytes);
        values = chunk;
    }
    const Bytes& stored =
        compressed_.emplace_back(at(fmt::format("cannot compress \"{}\"", table_[variable].name),
                                    [&] { return compressor().compress(form, values); }));
    collected_.push_back({variable, box.start, stored.size()});
    collected_bytes_ += form.chunk_bytes();
    profile_.counts.writes.add(box.cells() * form.cell_bytes);
}

bool CompressedChunks::has_collected_enough() const {
    return collected_bytes_ >= enough_to_place;
}

void CompressedChunks::write_together() {
    std::vector<Bytes> chunks = std::exchange(compressed_, {});
    collected_bytes_ = 0;
    // A rank that could not read its scratch file or its GPU has sent garbage, which must not replace a
    // chunk.
    coordinator_.agree_on([&] {
        pipeline_.finish_writes();
        for (const FileSpace::Chunk& chunk : collected_) {
            if (const auto old = space_.place_of(chunk.variable, chunk.corner)) {
                pipeline_.publish_writes();  // Another rank's chunk may get its place.
                held_.erase(old->address, old->compressed_bytes);
            }
        }
    });
    const FileSpace::Placed placed = space_.place(std::exchange(collected_, {}));
    coordinator_.attempt([&] {
        for (std::size_t i = 0; i < placed.own.size(); ++i) {
            const ChunkRun& place = placed.own[i].place;
            if (placed.own[i].is_held) {
                held_.put(place.address, chunks[i]);
                continue;
            }
            const std::string_view name = table_[place.variable].name;
            pipeline_.write(
                place.address, place.address + place.compressed_bytes,
                [address = place.address, bytes = std::move(chunks[i]), name](ByteTransport& transport) {
                    at(fmt::format("cannot write a chunk of \"{}\"", name),
                       [&] { transport.write(address, bytes); });
                });
        }
    });
    has_replaced_ = has_replaced_ || placed.replaces;
    if ((held_bytes_ += placed.held_bytes) >= held_bytes_limit) {
        commit_replacements();
    }
}

void CompressedChunks::commit_replacements() {
    if (!std::exchange(has_replaced_, false)) {
        return;
    }
    held_bytes_ = 0;
    space_.hold(std::exchange(held_, {}));
    space_.end_patch();
    commits_.start({}, {});
    commits_.show(space_.steps());
    commits_.finish(true);
    commits_.retire_patches();
    pipeline_.note_news();
}

}  // namespace slabio::detail
