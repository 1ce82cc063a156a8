#include "journal/definitions.hpp"

#include <algorithm>

#include "journal/entries.hpp"
#include "schema/access.hpp"
#include "schema/names.hpp"
#include "support/checksum.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

std::uint64_t added_mark(std::string_view thing) {
    return checksum(bytes_of(thing), 0);
}

std::uint64_t changed_mark(std::string_view thing) {
    return checksum(bytes_of(thing), 1);
}

/// An entry only ever changes in these three ways.
void update(RecordedVariable& entry, const RecordedVariable& other) {
    if (entry.name != other.name) {
        fail(ErrorCode::bad_file, R"("{}" and "{}" have one number in the table)", entry.name, other.name);
    }
    entry.owns_range = entry.owns_range && other.owns_range;
    entry.is_masked = entry.is_masked || other.is_masked;
    entry.statistics_epoch = std::max(entry.statistics_epoch, other.statistics_epoch);
}

}  // namespace

std::vector<Bytes> Definitions::encode() const {
    std::vector<Bytes> parts;
    Encoder encoder;
    const auto start_item = [&](std::size_t first_number) {
        if (encoder.size() >= part_bytes) {
            parts.push_back(encoder.take());
        }
        encoder.number(first_number);
    };
    for (const auto& [number, variable] : variables) {
        start_item(number + 1);
        detail::encode(encoder, variable);
    }
    for (const std::uint64_t mark : late) {
        start_item(0);
        encoder.fixed(mark);
    }
    parts.push_back(encoder.take());
    return parts;
}

void Definitions::merge(ByteSpan part) {
    for (Decoder decoder(part); !decoder.done();) {
        if (const std::size_t first = decoder.below(most_variables + 1); first == 0) {
            late.insert(decoder.fixed());
        } else {
            merge(Definitions{{{first - 1, decode_recorded_variable(decoder)}}});
        }
    }
}

void Definitions::merge(const Definitions& other) {
    for (const auto& [number, variable] : other.variables) {
        update(variables.try_emplace(number, variable).first->second, variable);
    }
    late.insert(other.late.begin(), other.late.end());
}

void Definitions::add_to(RecordedTable& table) const {
    for (const auto& [number, variable] : variables) {
        if (number > table.size() || (number == table.size() && !variable.is_late)) {
            fail(ErrorCode::bad_file, "the definition of a variable before \"{}\" is lost", variable.name);
        }
        number == table.size() ? table.push_back(variable) : update(table[number], variable);
    }
}

void check_can_be_late(const RecordedVariable& variable) {
    constexpr std::size_t limit = 8 * kibibyte;
    static_assert(limit < entry_bytes_limit);
    Encoder encoder;
    encode(encoder, variable);
    if (encoder.size() > limit) {
        fail(ErrorCode::unsupported,
             R"(variable "{:.40}...": after opening, its names may take {} bytes at most)", variable.name,
             limit);
    }
}

std::set<std::uint64_t> late_marks_of(const SchemaParts& change, const Schema& schema) {
    std::set<std::uint64_t> marks;
    for (const auto& [thing, said] : stored_facts({change.groups, change.dimensions, change.variables})) {
        marks.insert(added_mark(thing));
    }
    for (const AttributeChange& each : change.attributes) {
        const bool is_new = SchemaAccess::find_attribute(schema, each.owner, each.of_variable,
                                                         each.attribute.name) == nullptr;
        marks.insert(is_new ? added_mark(each.title()) : changed_mark(each.title()));
    }
    return marks;
}

bool is_late(const std::string& thing, const std::set<std::uint64_t>& late) {
    return late.contains(added_mark(thing)) || late.contains(changed_mark(thing));
}

void drop_late_facts(Facts& in_file, const Facts& in_schema, const std::set<std::uint64_t>& late) {
    const std::map<std::string, std::string> said(in_schema.begin(), in_schema.end());
    std::erase_if(in_file, [&](auto& fact) {
        return !said.contains(fact.first) && late.contains(added_mark(fact.first));
    });
    for (auto& [thing, held] : in_file) {
        if (const auto own = said.find(thing); own != said.end() && late.contains(changed_mark(thing))) {
            held = own->second;
        }
    }
}

}  // namespace slabio::detail
