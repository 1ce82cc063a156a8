#pragma once

#include "reader/source.hpp"

namespace slabio::detail {

/// For a binding that shows a file as other libraries do, which takes more than a `Reader` tells.
struct ReaderAccess {
    static const Contents& contents_of(const Reader& reader) { return reader.source().contents(); }
};

}  // namespace slabio::detail
