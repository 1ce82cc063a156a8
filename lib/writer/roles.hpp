#pragma once

#include <optional>

#include "exchange/decisions.hpp"
#include "storage/run_files.hpp"

namespace slabio::detail {

/// Which ranks talk to the file system. On one coherent machine all do. Otherwise each opening and each sync
/// goes to a server, so the aggregators do it for all: they are the committers.
class Roles {
public:
    Roles(const Nodes& nodes, const Settings& settings, bool is_coherent)
        : aggregators(nodes, aggregator_count(nodes, settings)),
          has_few_writers(aggregators.count() < nodes.ranks && (nodes.count > 1 || !is_coherent)),
          ranks_(nodes.ranks) {}

    /// It refers to this object.
    [[nodiscard]] Post post_of(int rank) const;
    /// The number of a rank's committer; nothing if each rank is its own.
    [[nodiscard]] std::optional<std::size_t> group_of(int rank) const;

    const Aggregators aggregators;
    const bool has_few_writers;

private:
    std::size_t ranks_;
};

}  // namespace slabio::detail
