#pragma once

#include <map>
#include <optional>
#include <vector>

#include "journal/entries.hpp"

namespace slabio::detail {

/// Settled records, by variable and step. They stay encoded.
class Catalogue {
public:
    /// `table` outlives it.
    Catalogue(const RecordedTable& table, std::vector<Bytes> parts);
    Catalogue(const Catalogue&) = delete;
    Catalogue& operator=(const Catalogue&) = delete;

    /// Visits a variable's records: with a `step`, its own and those of several steps.
    void for_each(std::size_t variable, std::optional<std::size_t> step, const EntryReader::Visit& visit);

private:
    /// Entries that lie in a row in a part are one stretch.
    using Stretches = std::vector<ByteSpan>;
    struct Shelf {
        Stretches general;
        std::map<std::size_t, Stretches> by_step;
    };

    std::vector<Bytes> parts_;
    EntryReader entries_;  ///< it knows the maps
    std::vector<Shelf> shelves_;
};

}  // namespace slabio::detail
