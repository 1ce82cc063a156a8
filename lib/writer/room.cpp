#include "writer/room.hpp"

#include "support/fail.hpp"
#include "writer/variable_table.hpp"

namespace slabio::detail {
namespace {

std::string amount_of(std::size_t bytes) {
    const bool is_large = bytes >= gibibyte;
    return fmt::format("{:.1f} {}",
                       static_cast<double>(bytes) / static_cast<double>(is_large ? gibibyte : mebibyte),
                       is_large ? "GiB" : "MiB");
}

}  // namespace

std::string check_room_to_fill(const PosixFile& file, const Schema& schema, const Opening& opening,
                               const Settings& settings) {
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < opening.table.size(); ++i) {
        const VariableDefinition& variable = *schema.find_variable(opening.table[i].name);
        // Only a classic file has no way to leave out what nobody writes.
        if (const Fill fill = fill_mode_of(variable, false, settings);
            opening.format == Format::cdf5 && fill != Fill::none &&
            (fill == Fill::first || variable.fill_value() != nullptr ||
             variable.triangle() == Triangle::none)) {
            bytes += variable.shape.cells() * size_of(variable.type);
        }
    }
    const std::size_t free = bytes > 0 ? file.free_bytes() : 0;
    bytes -= std::min(bytes, file.size() - file.hole_bytes());
    if (bytes <= free) {
        return "";
    }
    const std::string lack =
        fmt::format("the variables that are to be filled need {}, and the disk has {} free", amount_of(bytes),
                    amount_of(free));
    if (settings.file.fill == Fill::first) {
        fail(ErrorCode::io, R"({}; file.fill is "first")", lack);
    }
    return lack + ", so other programs will see zeros in the cells that nobody writes";
}

FillVerdict weigh_filling(const PosixFile& file, std::size_t bytes) {
    if (bytes == 0) {
        return {true, ""};
    }
    const auto refusal = [&](std::string_view why) {
        return FillVerdict{
            false,
            fmt::format("{} of unwritten cells are not filled, since {}: other programs see zeros there",
                        amount_of(bytes), why)};
    };
    const std::size_t needed = std::min(bytes, file.hole_bytes());
    if (const std::size_t free = file.free_bytes(); needed > free) {
        return refusal(fmt::format("the disk has {} free", amount_of(free)));
    }
    // In memory, the trial would take as long as the filling.
    if (needed >= mebibyte && file_system_of(file.path_by_descriptor()) != FileSystem::memory &&
        file.would_exceed_quota(needed)) {
        return refusal("that would exceed the quota");
    }
    return {true,
            bytes < gibibyte
                ? ""
                : fmt::format(R"(filling {} of unwritten cells; file.fill = "none" would leave them out)",
                              amount_of(bytes))};
}

void check_room(const Opening& opening, const Schema& in_file, const Settings& settings, RootState& root) {
    if (std::string warning = check_room_to_fill(*root.file, in_file, opening, settings); !warning.empty()) {
        root.warnings.push_back(std::move(warning));
    }
}

}  // namespace slabio::detail
