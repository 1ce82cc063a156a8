#include "storage/tile_file.hpp"

#include <algorithm>

#include "support/fail.hpp"
#include "support/scratch.hpp"

namespace slabio::detail {
namespace {

/// A write of this much keeps the disk busy.
constexpr std::size_t enough_to_write = 2 * mebibyte - 256 * kibibyte;
constexpr std::size_t most_waiting_boxes = 256;
/// A collective write costs much whatever its size.
constexpr std::size_t enough_to_write_together = 4 * mebibyte;

[[noreturn]] void fail_to_write(const StagedBox& box) {
    throw current_error(fmt::format("cannot write box {} of \"{}\"", to_string(box.place.box), box.variable));
}

/// Stretches that lie end to end, both in the file and in memory, become one write.
void write_boxes(const std::vector<StagedBox>& boxes, ByteTransport& transport) {
    std::size_t address = 0;
    ByteSpan joined;
    const auto flush = [&] {
        if (!joined.empty()) {
            transport.write(address, std::exchange(joined, {}));
        }
    };
    const StagedBox::Write add = [&](std::size_t next_address, ByteSpan bytes) {
        if (joined.empty() || next_address != address + joined.size() ||
            bytes.data() != joined.data() + joined.size()) {
            flush();
            address = next_address;
        }
        joined = {joined.empty() ? bytes.data() : joined.data(), joined.size() + bytes.size()};
    };
    for (const StagedBox& box : boxes) {
        try {
            if (box.whole) {
                flush();  // It may read what those have.
            }
            box.write_to(transport, add);
            if (&box == &boxes.back()) {
                flush();
            }
        } catch (const Error&) {
            fail_to_write(box);
        }
    }
}

}  // namespace

PlacedBox TileFile::placed(std::size_t variable, const Box& box) const {
    const StoredForm& form = space_.form(variable);
    const std::optional<ChunkRun> chunk = space_.place_of(variable, box.start);
    if (!chunk) {
        fail(ErrorCode::bad_file, "the file has no place for box {} of \"{}\"", to_string(box),
             table_[variable].name);
    }
    return {box, form.chunk_box(box.start), chunk->address, form.cell_bytes, form.swapped_bytes};
}

SharedBytes TileFile::room(std::size_t address, std::size_t bytes) {
    SharedBytes memory = pipeline_.buffer_for(address, bytes);
    if (!memory && !waiting_.empty()) {
        submit();
        memory = pipeline_.buffer_for(address, bytes);
    }
    return memory ? memory : aligned_bytes(bytes);  // The caller itself holds the rest of the buffer.
}

StagedBox TileFile::stage(std::size_t variable, const Box& box) {
    StagedBox staged{
        table_[variable].name, placed(variable, box), with_padding(space_.form(variable), box), {}};
    staged.values = room(staged.place.begin(), staged.padded.cells() * staged.place.cell_bytes);
    return staged;
}

StagedBox TileFile::stage(std::size_t variable, const Box& box, Mask mask, bool fills_holes) {
    const PlacedBox place = placed(variable, box);
    StagedBox staged{table_[variable].name, place, box, room(place.begin(), place.bytes()),
                     std::make_shared<Mask>(std::move(mask))};
    if (fills_holes) {
        staged.whole = room(place.begin(), place.end() - place.begin());
        profile_.counts.read_backs.add(place.bytes());
    }
    return staged;
}

std::optional<StagedBox> TileFile::borrow(std::size_t variable, const Box& box, std::byte* values,
                                          const SharedBytes& owner) const {
    const StoredForm& form = space_.form(variable);
    const bool is_swapped = form.swapped_bytes > 1;
    if (values == nullptr || (!owner && (is_swapped || !pipeline_.writes_at_once())) ||
        with_padding(form, box) != box) {
        return std::nullopt;
    }
    return StagedBox{table_[variable].name, placed(variable, box), box, {owner, values}};
}

void TileFile::write(StagedBox box) {
    const std::size_t bytes =
        box.only && !box.whole ? box.only->count() * box.place.cell_bytes : box.place.bytes();
    profile_.counts.writes.add(bytes);
    waiting_bytes_ += box.end() - box.place.begin();
    waiting_.push_back(std::move(box));
    if (waiting_bytes_ >= enough_to_write || waiting_.size() == most_waiting_boxes ||
        pipeline_.writes_at_once()) {
        submit();
    }
}

void TileFile::submit() {
    if (waiting_.empty()) {
        return;
    }
    std::size_t begin = SIZE_MAX;
    std::size_t end = 0;
    for (const StagedBox& box : waiting_) {
        begin = std::min(begin, box.place.begin());
        end = std::max(end, box.end());
    }
    waiting_bytes_ = 0;
    pipeline_.write(begin, end, [boxes = std::exchange(waiting_, {})](ByteTransport& transport) {
        write_boxes(boxes, transport);
    });
}

void TileFile::collect(StagedBox box) {
    profile_.counts.writes.add(box.only && !box.whole ? box.only->count() * box.place.cell_bytes
                                                      : box.place.bytes());
    collected_bytes_ += box.place.bytes();
    collected_.push_back(std::move(box));
}

bool TileFile::has_collected_enough() const {
    return collected_bytes_ >= enough_to_write_together;
}

// A write that fails inside MPI-IO's collective call can hang the other ranks, so the room is reserved first.
void TileFile::write_together(Coordinator& coordinator) {
    const auto writing = profile_.phase(Activity::writing);
    const std::vector<StagedBox> boxes = std::exchange(collected_, {});
    collected_bytes_ = 0;
    std::vector<MpiFile::Stretch> stretches;
    coordinator.attempt([&] {
        pipeline_.confirm_lease();
        for (const StagedBox& box : boxes) {
            box.write_to(*shared_file_, [&](std::size_t address, ByteSpan bytes) {
                stretches.push_back({address, bytes});
            });
        }
        std::ranges::sort(stretches, {}, &MpiFile::Stretch::offset);
        for (std::size_t i = 0; i < stretches.size();) {
            const std::size_t begin = stretches[i].offset;
            std::size_t end = begin;
            for (; i < stretches.size() && stretches[i].offset < end + page_bytes; ++i) {
                end = stretches[i].offset + stretches[i].bytes.size();
            }
            pipeline_.posix().file().reserve(begin, end - begin);
        }
    });
    coordinator.insist([&] {
        at(boxes.empty() ? "cannot write" : fmt::format("cannot write \"{}\"", boxes[0].variable), [&] {
            shared_file_->write_together(
                std::span(stretches).first(coordinator.failure() ? 0 : stretches.size()));
        });
    });
}

void TileFile::read(std::size_t variable, const Box& box, std::byte* values) {
    at(fmt::format("cannot read back box {} of \"{}\"", to_string(box), table_[variable].name),
       [&] { placed(variable, box).read(pipeline_.transport(), values); });
}

}  // namespace slabio::detail
