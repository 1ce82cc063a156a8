#include "writer/variable_table.hpp"

#include "pieces/conversion.hpp"
#include "schema/access.hpp"
#include "schema/fill_value.hpp"
#include "schema/lookup.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"
#include "writer/blueprint.hpp"
#include "writer/opening.hpp"

namespace slabio::detail {

namespace {

SharedBytes download(const Piece& piece, Gpus& gpus) {
    SharedBytes copy = aligned_bytes(piece.memory.bytes);
    std::byte* next = copy.get();
    try {
        gpus.run(piece.device.value(), piece.memory,
                 {.arrive = [&](const std::byte* bytes, std::size_t size) {
                     next = std::copy_n(bytes, size, next);
                 }});
    } catch (const stats::DeviceError& error) {
        fail(ErrorCode::device, "cannot take them from GPU {}: {}", piece.device->device, error.what());
    }
    return copy;
}

}  // namespace

Fill fill_mode_of(const VariableDefinition& variable, bool is_compressed, const Settings& settings) {
    const Fill fill = variable.fill == Fill::automatic ? settings.file.fill : variable.fill;
    if (variable.masked || (is_compressed && fill != Fill::none)) {
        return Fill::first;
    }
    return fill == Fill::automatic ? Fill::unwritten : fill;
}

RecordKind OpenVariable::record_kind_of(const Piece& piece) const {
    if (type == Type::character) {
        return RecordKind::text;
    }
    if (stats_level == StatsLevel::off) {
        return RecordKind::stats_off;
    }
    return stats_level == StatsLevel::on || piece.device ? RecordKind::exact : RecordKind::on_host;
}

VariableTable::VariableTable(const Schema& schema, const Opening& opening, const Settings& settings,
                             std::size_t own_cores)
    : opening_(opening),
      settings_(settings),
      own_cores_(own_cores),
      tracker_(opening.base ? SchemaTracker(schema_of(*opening.base), opening.beyond)
                            : SchemaTracker(schema, opening.beyond)) {
    take_in_new_parts();
    for (std::size_t number = 0; number < axes_.size(); ++number) {
        Axis& axis = axes_[number];
        if (const auto rows = opening.rows.find(axis.name); axis.counts_steps || rows != opening.rows.end()) {
            set_length(number, axis.counts_steps ? opening.steps : rows->second.first);
        }
        axis.inherited = opening.found == Found::new_file ? 0 : axis.length;
    }
}

void VariableTable::take_in_new_parts() {
    const Schema& schema = tracker_.schema();
    for (const Dimension& dimension : std::span(schema.dimensions()).subspan(dimensions_seen_)) {
        if (dimension.grows()) {
            steps_axis_ = dimension.unlimited ? axes_.size() : steps_axis_;
            axis_numbers_[dimension.name] = axes_.size();
            axes_.push_back({dimension.name, dimension.unlimited, dimension.length, 0});
        }
    }
    dimensions_seen_ = schema.dimensions().size();
    numbers_.resize(opening_.table.size());
    for (std::size_t number = variables_.size(); number < opening_.table.size(); ++number) {
        numbers_[schema.index_of(opening_.table[number])] = number;
        check_has_filters(opening_.table[number], opening_.filters[number]);  // This also loads the plugins.
        if (const auto axis = variables_.emplace_back(opened(number)).axis) {
            axes_[*axis].variables.push_back(number);
        }
    }
}

OpenVariable VariableTable::opened(std::size_t number) const {
    const VariableDefinition& variable = *tracker_.schema().find_variable(opening_.table[number].name);
    const bool compressed = !opening_.filters[number].empty();
    const StatsSettings stats = settings_for(settings_, variable.name).stats;
    const auto axis =
        variable.grows() ? std::optional(axis_numbers_.at(variable.dimensions[0])) : std::nullopt;
    const std::size_t bits = opening_.table[number].significant_bits;
    return {{variable.name, variable.type,
             axis ? steps_of(variable.shape, 0, axes_[*axis].length).count : variable.shape},
            variable.has_steps(),
            axis,
            variable.masked,
            opening_.chunks[number],
            compressed,
            variable.triangle(),
            fill_mode_of(variable, compressed, settings_),
            fill_or_default(variable),
            variable.fill_value() != nullptr || variable.masked,
            numbers_of(variable, opening_.own_fills[number]),
            packing_of(variable),
            settings_.sync.checksums,
            stats.level,
            stats.threads.value_or(own_cores_),
            stats.actual_range,
            bits == 0 ? nullptr : std::make_shared<Rounding>(variable, opening_.own_fills[number], bits)};
}

void VariableTable::define(const SchemaTracker::Proposal& proposal, const Schema* given) {
    tracker_.accept(proposal, given);
    take_in_new_parts();
    const auto renew = [&](const std::string& name) {
        variables_[number_of(name)] = opened(number_of(name));
    };
    std::ranges::for_each(proposal.change.masked, renew);
    for (const AttributeChange& each : proposal.change.attributes) {
        if (each.of_variable && describes_values(each.attribute.name)) {
            renew(each.owner);
        }
    }
}

Schema VariableTable::schema() const {
    Schema copy = tracker_.schema();
    std::vector<Dimension> grown;
    for (const Axis& axis : axes_) {
        grown.push_back({axis.name, axis.length, axis.counts_steps, !axis.counts_steps});
    }
    SchemaAccess::let_grow(copy, grown);
    return copy;
}

std::size_t VariableTable::number_of(const std::string& name) const {
    try {
        return numbers_[index_by_name(tracker_.schema(), name)];
    } catch (const Error& error) {
        fail(error.code(), "{}{}", error.what(),
             tracker_.is_behind() ? "; the schema has changed since the writer took it: pass it to define()"
                                  : "");
    }
}

std::size_t VariableTable::number_of(const AnyVariable& variable) const {
    const std::size_t number = number_of(variable.name);
    const OpenVariable& own = variables_[number];
    if (variable.widened && is_convertible(variable.type, own.type)) {
        check_same(own, {{}, own.type, variable.shape}, own.axis.has_value());
    } else {
        check_same(own, variable, own.axis.has_value());
    }
    return number;
}

std::optional<std::size_t> VariableTable::axis_of(const std::string& dimension) const {
    const auto found = axis_numbers_.find(tracker_.dimension(dimension).name);
    return found != axis_numbers_.end() ? std::optional(found->second) : std::nullopt;
}

void VariableTable::set_length(std::size_t axis, std::size_t length) {
    axes_[axis].length = length;
    axes_[axis].inherited = std::min(axes_[axis].inherited, length);
    for (const std::size_t number : axes_[axis].variables) {
        variables_[number].shape[0] = length;
    }
}

Extent VariableTable::extent_of(std::size_t number) const {
    const OpenVariable& variable = variables_[number];
    return {variable, variable.has_steps, steps() > 0 ? std::optional(steps() - 1) : std::nullopt,
            "; all ranks add one with next_step()", variable.axis && !variable.has_steps};
}

std::optional<Piece> VariableTable::unconverted_piece_of(const AnyVariable& variable,
                                                         const Selection& selection, const AnyView& values,
                                                         Direction direction) const {
    const std::size_t number = number_of(variable);
    const Extent extent = extent_of(number);
    if (variable.type == extent.variable.type) {
        return checked_piece(number, extent, selection, values, direction);
    }
    const AnyVariable seen{variable.name, variable.type, extent.variable.shape};
    return checked_piece(number, {seen, extent.has_steps, extent.step, extent.more_steps, extent.is_growing},
                         selection, values, direction);
}

void VariableTable::convert(Piece& piece, Gpus& gpus, Direction direction) const {
    const OpenVariable& variable = variables_[piece.variable];
    const bool rounds = variable.rounding && direction == Direction::write;
    if (piece.type == variable.type && !rounds) {
        return;
    }
    try {
        Conversion conversion = conversion_for(piece.type, *tracker_.schema().find_variable(variable.name),
                                               opening_.own_fills[piece.variable]);
        conversion.rounding = variable.rounding;
        const SharedBytes on_host = piece.device ? download(piece, gpus) : nullptr;
        piece.memory = on_host ? memory_at(on_host.get(), piece.memory.bytes) : piece.memory;
        if (direction == Direction::write) {
            check_range(piece.in_file_order(), conversion);
        }
        piece.memory = converted(piece.memory, conversion, on_host);
    } catch (const std::exception&) {
        throw current_error(fmt::format("cannot convert the values for box {} of \"{}\"",
                                        to_string(piece.region.box), variable.name));
    }
    piece.type = variable.type;
    piece.device.reset();
    piece.loan.reset();
}

std::optional<Piece> VariableTable::piece_of(const AnyVariable& variable, const Selection& selection,
                                             const AnyView& values, Gpus& gpus, Direction direction) const {
    std::optional<Piece> piece = unconverted_piece_of(variable, selection, values, direction);
    if (piece) {
        convert(*piece, gpus, direction);
    }
    return piece;
}

}  // namespace slabio::detail
