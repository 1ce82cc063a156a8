#include "storage/compressed_chunks.hpp"

#include "geometry/cells.hpp"
#include "support/bulk_copy.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t enough_to_place = 4 * mebibyte;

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

/// The exchange and the codec hold copies of a chunk, so the bound on memory leaves room for only one of
/// these.
bool CompressedChunks::is_large(std::size_t variable) const {
    return space_.form(variable).chunk_bytes() > std::max(2 * mebibyte, pipeline_.buffer_bytes() / 8);
}

/// `chunk` has room for a whole one, and may be `values`.
void CompressedChunks::read_through(std::byte* chunk, std::size_t variable, const Box& box,
                                    std::byte* values) {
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
        has_own_codec(form.filters) ? unpack_chunk(form.filters, stored, {chunk, form.chunk_bytes()}, chunk_)
                                    : compressor().decompress(form, stored, chunk);
        const std::size_t bytes = box.cells() * form.cell_bytes;
        const std::byte* cells = packed({chunk, form.chunk_box(box.start), form.cell_bytes}, box, chunk_);
        if (cells != values) {
            std::copy_n(cells, bytes, values);
        }
        swap_bytes({values, bytes}, form.swapped_bytes);
    });
}

void CompressedChunks::read(std::size_t variable, const Box& box, std::byte* values) {
    const bool is_whole = space_.form(variable).chunk_box(box.start) == box;
    read_through(is_whole ? values : stage(variable).get(), variable, box, values);
}

void CompressedChunks::read_to_merge(std::size_t variable, const Box& box, std::byte* staged) {
    const auto writing = profile_.phase(Activity::writing);
    if (space_.place_of(variable, box.start)) {
        profile_.counts.read_backs.add(box.cells() * space_.form(variable).cell_bytes);
    }
    read_through(staged, variable, box, staged);
}

SharedBytes CompressedChunks::stage(std::size_t variable) {
    if (is_large(variable)) {
        pipeline_.finish_writes();
    }
    const std::size_t bytes = packed_bytes_bound(space_.form(variable).chunk_bytes());
    SharedBytes memory = pipeline_.buffer_for(0, bytes);
    return memory ? memory : aligned_bytes(bytes);
}

void CompressedChunks::collect(std::size_t variable, const Box& box, SharedBytes values) {
    const auto writing = profile_.phase(Activity::writing);
    const StoredForm& form = space_.form(variable);
    const std::size_t bytes = form.chunk_bytes();
    if (const Box all = form.chunk_box(box.start); all != box) {
        std::byte* cells = chunk_.get(bytes);
        std::copy_n(values.get(), box.cells() * form.cell_bytes, cells);
        fill(variable, values.get(), all.cells());
        copy_cells({cells, box, form.cell_bytes}, {values.get(), all, form.cell_bytes}, box);
    }
    swap_bytes({values.get(), bytes}, form.swapped_bytes);
    const auto packed = std::make_shared<Packed>(Packed{variable, box.start, std::move(values)});
    const std::string doing = fmt::format("cannot compress \"{}\"", table_[variable].name);
    if (has_own_codec(form.filters)) {
        // The bound on memory leaves room for a second packer only with smaller chunks.
        const bool has_two = bytes <= pipeline_.buffer_bytes() / 8;
        latest_.last =
            pipeline_.compute([packed, bytes, doing, filters = form.filters, packers = packers_, has_two] {
                std::unique_lock lock(packers->front().mutex, std::try_to_lock);
                Packer& chosen = lock || !has_two ? packers->front() : packers->back();
                if (!lock) {
                    lock = std::unique_lock(chosen.mutex);
                }
                packed->bytes =
                    at(doing, [&] { return chosen.packer.pack(filters, packed->memory.get(), bytes); });
            });
    } else {
        const auto stored = std::make_shared<Bytes>(
            at(doing, [&] { return compressor().compress(form, packed->memory.get()); }));
        *packed = {variable, box.start, {stored, stored->data()}, stored->size()};
    }
    latest_.chunks.push_back(packed);
    latest_.plain_bytes += bytes;
    profile_.counts.writes.add(box.cells() * form.cell_bytes);
}

// A chunk that comes again is merged with what the file has of it.
bool CompressedChunks::can_collect(std::size_t variable, const Box& box) const {
    const Batch& last = latest_.chunks.empty() ? earlier_ : latest_;
    return last.chunks.empty() ||
           (!is_large(variable) && latest_.plain_bytes < enough_to_place &&
            earlier_.plain_bytes + latest_.plain_bytes <
                std::min(pipeline_.buffer_bytes() / 2, 3 * enough_to_place) &&
            (last.chunks.back()->variable != variable || last.chunks.back()->corner != box.start));
}

void CompressedChunks::write_together() {
    write(std::exchange(earlier_, std::exchange(latest_, {})));
}

void CompressedChunks::finish() {
    Batch all = std::exchange(earlier_, {});
    all.chunks.insert(all.chunks.end(), latest_.chunks.begin(), latest_.chunks.end());
    all.last = std::max(all.last, std::exchange(latest_, {}).last);
    write(all);
    commit_replacements();
}

void CompressedChunks::write(const Batch& batch) {
    const std::vector<std::shared_ptr<Packed>>& chunks = batch.chunks;
    std::vector<FileSpace::Chunk> requests;
    // A rank that could not read its scratch file or its GPU has sent garbage, which must not replace a
    // chunk.
    coordinator_.agree_on([&] {
        pipeline_.finish_writes(batch.last);
        for (const std::shared_ptr<Packed>& chunk : chunks) {
            requests.push_back({chunk->variable, chunk->corner, chunk->bytes});
            if (const auto old = space_.place_of(chunk->variable, chunk->corner)) {
                pipeline_.publish_writes();  // Another rank's chunk may get its place.
                held_.erase(old->address, old->compressed_bytes);
            }
        }
    });
    const FileSpace::Placed placed = space_.place(requests);
    coordinator_.attempt([&] {
        for (std::size_t i = 0; i < placed.own.size(); ++i) {
            const ChunkRun& place = placed.own[i].place;
            if (placed.own[i].is_held) {
                held_.put(place.address, {chunks[i]->memory.get(), chunks[i]->bytes});
                continue;
            }
            const std::string_view name = table_[place.variable].name;
            pipeline_.write(place.address, place.address + place.compressed_bytes,
                            [address = place.address, chunk = chunks[i], name](ByteTransport& transport) {
                                at(fmt::format("cannot write a chunk of \"{}\"", name), [&] {
                                    transport.write(address, {chunk->memory.get(), chunk->bytes});
                                });
                            });
        }
    });
    has_replaced_ = has_replaced_ || placed.replaces;
    // Held chunks pass through rank 0's memory, in several copies.
    if ((held_bytes_ += placed.held_bytes) >= pipeline_.buffer_bytes() / 8) {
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
