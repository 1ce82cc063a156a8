#include "formats/netcdf/cdf5_marks.hpp"

#include <algorithm>

#include "support/checksum.hpp"

namespace slabio::detail {

bool has_cdf5_mark(const FileImage& file, const Placement& placement) {
    const std::size_t size = cdf5_writers_mark.size();
    return placement.places().empty() ||
           (placement.header_bytes() + size <= placement.data_offset() &&
            text_of(file.read(placement.data_offset() - size, size)) == cdf5_writers_mark);
}

bool is_only_sampled(const Placement& placement) {
    return placement.index_offset() > placement.data_offset() + mebibyte;
}

std::uint64_t sample_checksum(const FileImage& file, const Placement& placement) {
    constexpr std::size_t most_samples = 256;
    constexpr std::size_t most_samples_a_variable = 9;
    constexpr std::size_t sample_bytes = 256;
    if (!is_only_sampled(placement)) {
        const std::size_t begin = std::min(placement.data_offset(), placement.index_offset());
        Bytes all(placement.index_offset() - begin);
        file.read(begin, all);
        return checksum(all);
    }
    const std::size_t variables = placement.places().size();
    const std::size_t samples = std::clamp<std::size_t>(most_samples / variables, 1, most_samples_a_variable);
    std::vector<Run> runs;
    std::size_t number = 0;
    for (const auto& [name, place] : placement.places()) {
        const std::size_t steps = place.record_stride > 0 ? placement.steps() : 1;
        if (number++ % divide_up(variables, most_samples) != 0 || steps == 0) {
            continue;
        }
        const std::size_t bytes = std::min(sample_bytes, place.bytes);
        for (std::size_t i = 0; i < samples; ++i) {
            // Evenly from the first to the last, or in the middle.
            const auto share_of = [&](std::size_t last) {
                return samples == 1 ? last / 2
                                    : last / (samples - 1) * i + last % (samples - 1) * i / (samples - 1);
            };
            runs.push_back(
                {place.begin + share_of(steps - 1) * place.record_stride + share_of(place.bytes - bytes),
                 bytes});
            file.file().read_ahead(runs.back().start, bytes);  // The disk then reads them side by side.
        }
    }
    RunningChecksum sum;
    for (const Run& run : runs) {
        Bytes sample(run.length);
        file.read(run.start, sample);
        sum.add(sample);
    }
    return sum.value();
}

}  // namespace slabio::detail
