#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <vector>

#include <slabio/selection.hpp>

namespace slabio::interpose {

struct Access {
    std::size_t variable = 0;
    Box bounds{};
};

/// A rank's puts, or its gets, since the last fence. It takes a few words for each that does not continue the
/// last.
class AccessLog {
public:
    /// Accesses that are joined have the time of the first if they are `puts`, and else that of the last.
    explicit AccessLog(bool are_puts) : are_puts_(are_puts) {}

    void add(std::size_t variable, const StridedBox& cells);
    void clear() { variables_.clear(); }
    [[nodiscard]] bool empty() const { return variables_.empty(); }
    [[nodiscard]] bool has(std::size_t variable) const {
        return variable < variables_.size() && !variables_[variable].words.empty();
    }
    /// Whether one of the last few accesses has all these cells.
    [[nodiscard]] bool has_lately(std::size_t variable, const StridedBox& cells) const;
    /// It says yes rather than search for long.
    [[nodiscard]] bool may_overlap(std::size_t variable, const StridedBox& cells) const;
    /// Collective. Another rank's get of cells that this rank had put before, by clocks that differ by `skew`
    /// nanoseconds at most.
    [[nodiscard]] std::optional<Access> stale_get(MPI_Comm comm, const AccessLog& gets,
                                                  std::uint64_t skew) const;

private:
    struct OfVariable {
        std::size_t dimensions = 0;
        Shape low{};  ///< and `high`: bounds of all of them
        Shape high{};
        std::vector<std::uint64_t>
            words{};  ///< for each: its time, and its start, count and stride in each dimension
    };

    bool are_puts_;
    std::vector<OfVariable> variables_;
};

/// Leaves of the boxes only the parts that lie outside `other`.
void cut_out(std::vector<Box>& boxes, const Box& other);

}  // namespace slabio::interpose
