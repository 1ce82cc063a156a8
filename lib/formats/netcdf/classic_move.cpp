// A classic file's values follow its header, and the variables of a step follow one another. So both a longer
// header and a new variable can mean writing the file anew.
#include "formats/netcdf/classic_move.hpp"

#include <algorithm>

#include "formats/libraries.hpp"
#include "formats/netcdf/cdf5_marks.hpp"
#include "formats/netcdf/header_room.hpp"

namespace slabio::detail {
namespace {

constexpr std::size_t bytes_at_a_time = 4 * mebibyte;

/// What is all zeros stays a hole.
void write_unless_zero(PosixFile& file, std::size_t offset, ByteSpan bytes) {
    if (std::ranges::any_of(bytes, [](std::byte each) { return each != std::byte{0}; })) {
        file.write(offset, bytes);
        file.start_writeback();
    }
}

void copy_bytes(const FileImage& from, Run bytes, PosixFile& to, std::size_t offset) {
    for (std::size_t done = 0; done < bytes.length; done += bytes_at_a_time) {
        write_unless_zero(to, offset + done,
                          from.read(bytes.start + done, std::min(bytes_at_a_time, bytes.length - done)));
    }
}

/// A variable's place before and after.
using Move = std::pair<Placement::Place, Placement::Place>;

/// The variables are in the order of their ids. Short steps are read and written many at a time.
void copy_steps(const FileImage& from, PosixFile& to, const std::vector<Move>& moves, std::size_t steps) {
    const auto& [first_old, first_new] = moves[0];
    const bool is_packed = std::ranges::all_of(moves, [&first = moves[0].first](const Move& each) {
        return each.first.begin >= first.begin &&
               each.first.begin + each.first.bytes <= first.begin + first.record_stride;
    });
    const std::size_t at_a_time = is_packed ? bytes_at_a_time / first_new.record_stride : 0;
    for (std::size_t step = 0; step < steps; step += std::max<std::size_t>(at_a_time, 1)) {
        const std::size_t count = std::min(at_a_time, steps - step);
        Bytes read(count * first_old.record_stride);
        Bytes spread(count * first_new.record_stride);
        from.read(first_old.begin + step * first_old.record_stride, read);
        for (const auto& [old, now] : moves) {
            for (std::size_t i = 0; i < count; ++i) {
                std::copy_n(&read[i * old.record_stride + old.begin - first_old.begin], old.bytes,
                            &spread[i * now.record_stride + now.begin - first_new.begin]);
            }
            copy_bytes(from, {old.begin + step * old.record_stride, count == 0 ? old.bytes : 0}, to,
                       now.begin + step * now.record_stride);
        }
        write_unless_zero(to, first_new.begin + step * first_new.record_stride, spread);
    }
}

}  // namespace

Bytes moved_header(const FileImage& from, const Blueprint& additions) {
    Pnetcdf old(from);
    const Placement placement(old);
    const std::size_t end =
        placement.header_bytes() + header_bytes_for(old, placement, additions.parts) + label_and_mark_bytes +
        additions.header_room +
        (placement.places().size() + additions.parts.variables.size()) * range_attribute_bytes;
    Pnetcdf header(from, round_up(end - std::min(end, placement.data_offset()), page_bytes));
    define_late(header, placement, additions, {});
    return header.copy().read(0, header.header_bytes());
}

void move_classic(const FileImage& from, PosixFile& to, const Blueprint& additions) {
    ClassicHeader old_header(from);
    const Placement old(old_header);
    Bytes header = moved_header(from, additions);
    set_steps_in(header, old.steps());
    to.write(0, header);
    ClassicHeader new_header{FileImage(to.path_by_descriptor())};
    const Placement now(new_header);
    to.resize(now.index_offset());
    if (!additions.label.empty()) {
        to.write(cdf5_mark_offset(now), bytes_of(cdf5_writers_mark));
    }
    std::vector<Move> stepped;
    for (const auto& [name, place] : old.places()) {
        place.record_stride > 0 ? void(stepped.emplace_back(place, now[name]))
                                : copy_bytes(from, {place.begin, place.bytes}, to, now[name].begin);
    }
    std::ranges::sort(stepped, {}, [](const Move& each) { return each.first.id; });
    if (!stepped.empty()) {
        copy_steps(from, to, stepped, old.steps());
    }
}

}  // namespace slabio::detail
