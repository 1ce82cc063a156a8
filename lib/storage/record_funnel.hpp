#pragma once

#include <optional>

#include "comm/communicator.hpp"
#include "comm/coordinator.hpp"
#include "progress/record_list.hpp"

namespace slabio::detail {

/// Takes the records of the ranks that are no committers to those that are.
class RecordFunnel {
public:
    /// Collective. The ranks of one `group` have one committer among them; there are none if all ranks are
    /// committers.
    RecordFunnel(const Communicator& comm, Coordinator& coordinator, std::optional<std::size_t> group,
                 bool is_committer, const RecordedTable& table);

    [[nodiscard]] bool is_needed() const { return group_.has_value(); }
    /// Collective. On a committer: its own and its group's. A failure is kept for the next agreement.
    [[nodiscard]] RecordList collect(RecordList own);

private:
    Coordinator& coordinator_;
    std::optional<Communicator> group_;
    EntryWriter sent_;
    EntryReader received_;
};

}  // namespace slabio::detail
