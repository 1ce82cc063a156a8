#include "formats/address_map.hpp"

#include <algorithm>

#include "support/arithmetic.hpp"

namespace slabio::detail {

std::size_t StoredForm::chunk_number(const Shape& cell) const {
    std::size_t number = 0;
    for (std::size_t d = 0; d < cell.size(); ++d) {
        number = number * divide_up(shape[d], chunk[d]) + cell[d] / chunk[d];
    }
    return number;
}

Box StoredForm::chunk_box(const Shape& cell) const {
    Box box{cell, chunk};
    for (std::size_t d = 0; d < cell.size(); ++d) {
        box.start[d] -= cell[d] % chunk[d];
    }
    return box;
}

void encode(Encoder& encoder, const StoredForm& form) {
    encoder.shape(form.shape);
    encoder.shape(form.chunk);
    for (const std::size_t number :
         {form.cell_bytes, form.swapped_bytes, form.element_bytes, form.filters.size()}) {
        encoder.number(number);
    }
    for (const FilterStep& filter : form.filters) {
        encoder.number(filter.id);
        encoder.number(filter.parameters.size());
        std::ranges::for_each(filter.parameters, [&](unsigned each) { encoder.number(each); });
    }
}

StoredForm decode_stored_form(Decoder& decoder) {
    StoredForm form{decoder.shape(), decoder.shape(), decoder.number(), decoder.number()};
    form.element_bytes = decoder.number();
    form.filters.resize(decoder.number());
    for (FilterStep& filter : form.filters) {
        filter.id = static_cast<unsigned>(decoder.number());
        filter.parameters.resize(decoder.number());
        std::ranges::generate(filter.parameters, [&] { return static_cast<unsigned>(decoder.number()); });
    }
    return form;
}

bool ChunkRun::absorb(const ChunkRun& next) {
    const std::uint64_t distance = count == 1 ? next.address - address : stride;
    const bool goes_on = variable == next.variable && first + count == next.first &&
                         next.address == address + count * distance &&
                         (next.count == 1 || next.stride == distance) &&
                         compressed_bytes + next.compressed_bytes == 0;
    if (goes_on) {
        stride = distance;  // Modulo 2^64, so it may lead backwards.
        count += next.count;
    }
    return goes_on;
}

void append(std::vector<ChunkRun>& runs, const ChunkRun& run) {
    if (runs.empty() || !runs.back().absorb(run)) {
        runs.push_back(run);
    }
}

void encode(Encoder& encoder, const std::vector<ChunkRun>& runs) {
    encoder.blob(std::as_bytes(std::span(runs)));
}

std::vector<ChunkRun> decode_chunk_runs(Decoder& decoder) {
    const ByteSpan bytes = decoder.blob();
    std::vector<ChunkRun> runs(bytes.size() / sizeof(ChunkRun));
    std::ranges::copy(bytes, std::as_writable_bytes(std::span(runs)).begin());
    return runs;
}

void AddressMap::add(const ChunkRun& run) {
    auto& runs = runs_[run.variable];
    if (runs.empty() || !runs.rbegin()->second.absorb(run)) {
        runs.insert_or_assign(run.first, run);
    }
}

std::optional<ChunkRun> AddressMap::find(std::size_t variable, std::size_t chunk) const {
    const auto after = runs_[variable].upper_bound(chunk);
    if (after == runs_[variable].begin()) {
        return std::nullopt;
    }
    const ChunkRun& run = std::prev(after)->second;
    if (chunk - run.first >= run.count) {
        return std::nullopt;
    }
    return ChunkRun{variable, chunk, run.address + (chunk - run.first) * run.stride,
                    1,        0,     run.compressed_bytes};
}

}  // namespace slabio::detail
