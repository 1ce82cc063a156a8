#pragma once

#include "reader/source.hpp"

namespace slabio::detail {

/// For the command and the bindings, which show more of a file than a `Reader` tells.
struct ReaderAccess {
    static const Contents& contents_of(const Reader& reader) { return reader.source().contents(); }
    static void take_all_for_written(Reader& reader) { reader.source().take_all_for_written(); }
    /// `variable` is one of the reader's schema.
    static std::optional<double> compression_ratio(const Reader& reader, const VariableDefinition& variable) {
        return reader.source().here([&] { return reader.source().compression_ratio(variable); });
    }
};

}  // namespace slabio::detail
