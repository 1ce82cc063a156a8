#pragma once

#include <map>
#include <optional>
#include <vector>

#include "progress/entries.hpp"

namespace slabio::detail {

/// Settled records, by variable and step. They stay encoded.
class Catalogue {
public:
    /// `table` outlives it.
    Catalogue(const VariableTable& table, std::vector<Bytes> parts);

    /// Visits a variable's records: with a `step`, its own and those of several steps.
    void for_each(std::size_t variable, std::optional<std::size_t> step, const EntryReader::Visit& visit);

private:
    struct Shelf {
        Bytes general;
        std::map<std::size_t, Bytes> by_step;
    };

    EntryReader entries_;  ///< it knows the maps
    std::vector<Shelf> shelves_;
};

}  // namespace slabio::detail
