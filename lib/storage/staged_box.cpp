#include "storage/staged_box.hpp"

#include <algorithm>
#include <cstring>

#include "support/bulk_copy.hpp"

namespace slabio::detail {
namespace {

/// Moves a box's rows apart in place, last first, to where they lie in `padded`, and zeroes what is between.
void spread_rows(const PlacedBox& place, const Box& padded, std::byte* values) {
    const std::size_t row = run_length(place.box.count, padded.count);
    std::size_t end = padded.cells() * place.cell_bytes;
    for (std::size_t cell = place.box.cells(); cell > 0;) {
        cell -= row;
        const std::size_t begin = offset_in(padded, cell_at(place.box, cell)) * place.cell_bytes;
        std::memmove(values + begin, values + cell * place.cell_bytes, row * place.cell_bytes);
        std::fill(values + begin + row * place.cell_bytes, values + end, std::byte{0});
        end = begin;
    }
}

}  // namespace

void PlacedBox::for_each_stretch(
    Run cells, const std::function<void(std::size_t, std::size_t, std::size_t)>& visit) const {
    const std::size_t row = run_length(box.count, chunk.count);
    const bool is_one_run = row == box.cells();
    const std::size_t first_address = begin();
    for (std::size_t cell = cells.start, end = cells.start + cells.length; cell < end;) {
        const std::size_t length = is_one_run ? end - cell : std::min(end - cell, row - cell % row);
        visit(is_one_run ? first_address + cell * cell_bytes : address_of(cell_at(box, cell)),
              cell * cell_bytes, length * cell_bytes);
        cell += length;
    }
}

void PlacedBox::read(ByteTransport& transport, std::byte* values) const {
    for_each_stretch({0, box.cells()}, [&](std::size_t address, std::size_t offset, std::size_t size) {
        transport.read(address, {values + offset, size});
    });
    swap_bytes({values, bytes()}, swapped_bytes);
}

Box with_padding(const StoredForm& form, const Box& box) {
    const Box chunk = form.chunk_box(box.start);
    Box padded = box;
    bool has_rows = false;  // whether an earlier dimension has several indices
    for (std::size_t d = 0; d < box.count.size(); ++d) {
        if (has_rows) {
            if (box.start[d] != chunk.start[d] ||
                end_of(box, d) != std::min(end_of(chunk, d), form.shape[d])) {
                return box;
            }
            padded.count[d] = chunk.count[d];
        }
        has_rows = has_rows || box.count[d] > 1;
    }
    // A system call takes about as long as writing a page.
    const std::size_t rows = box.cells() / run_length(box.count, chunk.count);
    return (padded.cells() - box.cells()) * form.cell_bytes <= (rows - 1) * page_bytes ? padded : box;
}

std::size_t StagedBox::end() const {
    return std::max(place.end(), place.begin() + padded.cells() * place.cell_bytes);
}

void StagedBox::write_to(ByteTransport& transport, const Write& write) const {
    std::byte* const bytes = values.get();
    swap_bytes({bytes, place.bytes()}, place.swapped_bytes);
    const auto write_stretch = [&](std::size_t address, std::size_t offset, std::size_t size) {
        write(address, {bytes + offset, size});
    };
    if (whole) {
        const std::size_t begin = place.begin();
        const std::span file_bytes(whole.get(), place.end() - begin);
        transport.read(begin, file_bytes);
        const auto lay_over = [&](std::size_t address, std::size_t offset, std::size_t size) {
            std::memcpy(&file_bytes[address - begin], bytes + offset, size);
        };
        only->for_each_run([&](const Run& run) { place.for_each_stretch(run, lay_over); });
        write(begin, file_bytes);
    } else if (only) {
        only->for_each_run([&](const Run& run) { place.for_each_stretch(run, write_stretch); });
    } else if (padded != place.box) {
        spread_rows(place, padded, bytes);
        write(place.begin(), {bytes, padded.cells() * place.cell_bytes});
    } else {
        place.for_each_stretch({0, place.box.cells()}, write_stretch);
    }
}

}  // namespace slabio::detail
