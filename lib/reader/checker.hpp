#pragma once

#include <span>
#include <vector>

#include <slabio/verify.hpp>

#include "journal/record.hpp"
#include "reader/source.hpp"
#include "support/checksum.hpp"

namespace slabio::detail {

/// Reads the cells of records, and compares them with their checksums. Never communicates.
class Checker {
public:
    /// Adds what it finds to `found`, and calls `advance` with the bytes of records that it has read.
    Checker(Source& source, Verification& found, std::function<void(std::size_t)> advance)
        : source_(source), found_(found), advance_(std::move(advance)) {}

    /// Settled records of one variable.
    void check(const VariableDefinition& variable, std::span<const Record> records);
    /// The records that it has found flaws in.
    [[nodiscard]] const std::vector<Record>& failing() const { return failing_; }

private:
    bool try_to_pass(const VariableDefinition& variable, const Box& bounds,
                     std::span<const Record* const> records);
    void check_together(const VariableDefinition& variable, const Box& bounds,
                        std::span<const Record> records);

    Source& source_;
    Verification& found_;
    std::function<void(std::size_t)> advance_;
    std::vector<Record> failing_;
    std::vector<RunningChecksum> checksums_;
    Scratch window_;
    Scratch packing_;
};

}  // namespace slabio::detail
