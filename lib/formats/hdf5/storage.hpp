#pragma once

#include "formats/contents.hpp"
#include "formats/hdf5/datasets.hpp"

namespace slabio::detail {

/// Sets a new dataset's chunks and filters. It takes no space until it is written.
void set_storage(hid_t creation, const Lengths& chunk, const CompressionSettings& compression = {});

/// A fill value as a whole cell of `type`: a complex one has both parts alike.
AttributeValue as_cell(const AttributeValue& fill, Type type);

/// The cells of an array of `shape` that have a place in the file; nothing if all have.
std::optional<std::vector<Box>> allocated_cells(hid_t dataset, hid_t space, const Shape& shape);

/// Adds what only the variables' datasets tell: their own fill values, whether they can grow and, of those
/// without records, the chunks that they have.
void describe_storage(const Datasets& datasets, const Recorded& recorded, Contents& contents);

}  // namespace slabio::detail
