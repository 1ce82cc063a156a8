#pragma once

#include <cstddef>

namespace slabio::test {

/// Watches this rank's syncs of files.
struct Syncs {
    std::size_t of_data = 0;
    std::size_t of_journal = 0;
    bool fail = false;       ///< they report a full disk
    bool fail_data = false;  ///< the same, but the journal still syncs
};

Syncs& syncs();

}  // namespace slabio::test
