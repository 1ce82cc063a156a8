#pragma once

#include <vector>

#include "formats/hdf5/datasets.hpp"

namespace slabio::detail {

struct PressedChunk {
    Lengths start;
    Bytes bytes;  ///< as they go into the file
};

/// Compresses chunks with a dataset's own filters, without touching its file: HDF5 has no call for that, so
/// they pass through a file in memory.
class Press {
public:
    Press();

    /// `box` is whole chunks, or as much of them as lies in the dataset.
    [[nodiscard]] std::vector<PressedChunk> press(const Datasets::Dataset& dataset, const Box& box,
                                                  const std::byte* values) const;

private:
    Handle file_;
};

}  // namespace slabio::detail
