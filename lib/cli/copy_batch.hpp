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
    /// If it `skips_fill`, cells that hold their variable's fill value count as not written.
    CopyBatch(const Reader& reader, bool skips_fill) : reader_(reader), skips_fill_(skips_fill) {}

    /// Reads the cells of `box` that were written.
    void load(const VariableDefinition& variable, const Box& box);
    /// Collective.
    void unload(Writer& writer);

private:
    void add(const AnyVariable& variable, const Selection& selection, std::size_t cells);
    [[nodiscard]] std::vector<Box> without(detail::ByteSpan mark, const VariableDefinition& variable,
                                           const Box& box) const;
    const IndexMap& map_of(const Box& frame, const std::vector<Box>& boxes);

    const Reader& reader_;
    bool skips_fill_;
    Batch batch_;
    std::deque<detail::Scratch> memory_;
    std::map<std::uint64_t, IndexMap> maps_;  ///< by a hash of their runs
};

}  // namespace slabio::cli
