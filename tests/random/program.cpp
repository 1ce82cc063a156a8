#include "random/program.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <sstream>
#include <utility>

namespace slabio::test {
namespace {

std::string cells_of(const Field& field, const Piece& piece) {
    std::string text = to_string(piece.box);
    if (piece.map) {
        text = fmt::format("a {} map of {} runs", piece.keeps_map ? "kept" : "dropped", piece.map->size());
        for (std::size_t i = 0; i < std::min<std::size_t>(piece.map->size(), 3); ++i) {
            text += fmt::format(" {}+{}", static_cast<std::int64_t>((*piece.map)[i].start),
                                (*piece.map)[i].length);
        }
        text += field.axis == step_axis ? fmt::format(" in step {}", piece.box.start[0]) : "";
    } else if (!piece.stride.empty()) {
        text = fmt::format("start {} count {} stride {}", piece.box.start, piece.box.count, piece.stride);
    }
    return text;
}

std::string to_text(const Design& design, const Job& job, const Piece& piece) {
    const Field& field = design.fields[piece.field];
    return fmt::format("piece {} on {}: {} {}, codes {} to {}{}{}", piece.id, piece.callers(job.ranks),
                       field.name, cells_of(field, piece), piece.least, piece.least + (1U << piece.bits) - 1,
                       piece.is_converted ? ", from doubles" : "", piece.is_planned ? ", planned" : "");
}

std::string to_text(const Design& design, const Call& call) {
    constexpr std::array names{
        "open",   "put",       "put_reduced", "span",       "put span",  "drop span", "put_all",
        "plan",   "get",       "MPI_Barrier", "checkpoint", "next_step", "append",    "rewind_to_step",
        "define", "attribute", "close",       "~Writer"};
    const char* name = names.at(static_cast<std::size_t>(call.kind));
    switch (call.kind) {
        case Call::Kind::append:
            return fmt::format("{} {} to {}", name, call.shares, axis_names.at(call.number));
        case Call::Kind::define:
            return fmt::format("{} up to {}", name, design.fields[call.number - 1].name);
        case Call::Kind::rewind_to_step:
        case Call::Kind::attribute:
            return fmt::format("{} {}", name, call.number);
        default:
            return name;
    }
}

/// The lines of a settings file that differ from the defaults.
std::string to_text(const Settings& settings) {
    const std::string defaults = to_toml({});
    std::istringstream lines(to_toml(settings));
    std::string text;
    std::string section;
    for (std::string line; std::getline(lines, line);) {
        if (line.starts_with('[')) {
            section = " " + line;
        } else if (defaults.find('\n' + line + '\n') == std::string::npos) {
            text += std::exchange(section, "") + " " + line;
        }
    }
    return text;
}

}  // namespace

Shape Growth::shape_of(const Field& field) const {
    std::vector<std::size_t> shape(field.inner.begin(), field.inner.end());
    if (field.axis != fixed_axis) {
        shape.insert(shape.begin(), lengths.at(field.axis));
    }
    return shape;
}

bool Design::has(Axis axis, std::size_t count) const {
    return std::ranges::any_of(std::span(fields).first(count),
                               [&](const Field& field) { return field.axis == axis; });
}

std::vector<std::size_t> Piece::callers(std::size_t ranks) const {
    if (!is_reduced) {
        return {rank};
    }
    std::vector<std::size_t> members;
    for (std::size_t i = 0; i < ranks; ++i) {
        if (group != Group::alternate || i % 2 == rank) {
            members.push_back(group == Group::reversed ? ranks - 1 - i : i);
        }
    }
    return members;
}

std::string to_text(const Design& design) {
    std::string text = fmt::format("seed {}\n", design.seed);
    for (std::size_t i = 0; i < design.fields.size(); ++i) {
        const Field& field = design.fields[i];
        text += fmt::format("{} {}({} {}), chunks {}{}{}{}{}\n", to_string(field.type), field.name,
                            axis_names.at(field.axis), field.inner, field.chunks,
                            field.has_fill ? ", with a fill value" : "", field.masked ? ", masked" : "",
                            field.packed ? ", packed" : "", i >= design.first_fields ? ", late" : "");
    }
    return text;
}

std::string to_text(const Design& design, const Job& job, const Program& program) {
    std::string text = fmt::format("\nrun {} on {} ranks{}, with {} variables in its schema:{}\n", job.number,
                                   job.ranks, program.mode == Mode::append ? " by Mode::append" : "",
                                   program.schema_fields, to_text(program.settings));
    for (std::size_t i = 0; i < program.calls.size(); ++i) {
        if (i == program.fatal_call) {
            text += fmt::format("     rank {} {}, and is killed in {} µs\n", program.victim,
                                program.waits_to_die ? "stops" : "goes on", program.delay);
        }
        const Call& call = program.calls[i];
        text += fmt::format("{:4} {}", i, to_text(design, call));
        for (const Piece& piece : call.pieces) {
            text += (call.pieces.size() > 1 ? "\n       " : " ") + to_text(design, job, piece);
        }
        text += '\n';
    }
    return text;
}

}  // namespace slabio::test
