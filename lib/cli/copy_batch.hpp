#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include <slabio/reader.hpp>
#include <slabio/writer.hpp>

#include "support/scratch.hpp"

namespace slabio::cli {

/// Values that `slabio copy` has read and not yet written.
class CopyBatch {
public:
    explicit CopyBatch(const Reader& reader) : reader_(reader) {}

    /// Reads the cells of `box` that were written.
    void load(const VariableDefinition& variable, const Box& box);
    /// Collective.
    void unload(Writer& writer);

private:
    void add(const AnyVariable& variable, const Selection& selection, std::size_t cells);
    const IndexMap& map_of(const Box& frame, const std::vector<Box>& boxes);

    const Reader& reader_;
    Batch batch_;
    std::deque<detail::Scratch> memory_;
    std::map<std::uint64_t, IndexMap> maps_;  ///< by a hash of their runs
};

}  // namespace slabio::cli
