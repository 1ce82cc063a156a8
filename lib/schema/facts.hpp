#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <slabio/schema.hpp>

#include "schema/change.hpp"

namespace slabio::detail {

/// Pairs of a thing and what is said of it, such as {`dimension "n"`, "12288"}.
/// Schemas are compared in this form, so that a difference has a name.
using Facts = std::vector<std::pair<std::string, std::string>>;

/// What a file made from these holds. Spellings that the formats do not tell apart give the same facts:
/// a complex variable and its real twin, text and a list of one string.
Facts stored_facts(const SchemaParts& parts);

/// What ranks must agree on: `stored_facts`, and the variables' order, types and chunk hints.
Facts defined_facts(const SchemaParts& parts);

/// The first difference in words, such as `dimension "n" is 4 on rank 0, but 5 on rank 2`.
std::optional<std::string> first_difference(const Facts& a, std::string_view where_a, const Facts& b,
                                            std::string_view where_b);

}  // namespace slabio::detail
