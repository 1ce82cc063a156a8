#pragma once

// What `define` and `attribute` add to a file's records. Beside the new variables, those keep a hash of the
// name of each *late* thing, which a resume does not hold against a schema that was written before it.

#include <map>
#include <set>
#include <vector>

#include "journal/record.hpp"
#include "schema/facts.hpp"

namespace slabio::detail {

struct Definitions {
    std::map<std::size_t, RecordedVariable> variables{};  ///< new entries of the table, and changed ones
    std::set<std::uint64_t> late{};

    /// In parts that each fit a frame. There is at least one.
    [[nodiscard]] std::vector<Bytes> encode() const;
    // The order in which definitions are put together does not matter.
    void merge(ByteSpan part);
    void merge(const Definitions& other);
    /// Throws if they do not go on where the table ends.
    void add_to(RecordedTable& table) const;
};

/// Throws unless an entry is short enough to be added.
void check_can_be_late(const RecordedVariable& variable);

/// The marks of the things that a change adds to `schema`, and of the attributes that it changes.
std::set<std::uint64_t> late_marks_of(const SchemaParts& change, const Schema& schema);
/// Whether a thing was added or changed late.
bool is_late(const std::string& thing, const std::set<std::uint64_t>& late);
/// Takes out of a file's facts the late differences from a program's schema.
void drop_late_facts(Facts& in_file, const Facts& in_schema, const std::set<std::uint64_t>& late);

}  // namespace slabio::detail
