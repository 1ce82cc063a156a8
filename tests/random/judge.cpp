#include <fmt/format.h>
#include <netcdf.h>

#include <algorithm>
#include <fstream>

#include "random/trial.hpp"
#include "random/values.hpp"

namespace slabio::test {
namespace {

/// The number of the last call that any rank has begun, or the number of calls if one has made them all.
std::size_t furthest_call(const Trial& trial) {
    std::size_t furthest = 0;
    for (std::size_t rank = 0; rank < trial.job.ranks; ++rank) {
        std::ifstream file(trial.progress_file(rank));
        for (std::size_t call = 0; file >> call;) {
            furthest = std::max(furthest, call);
        }
    }
    return furthest;
}

/// How many of the calls have surely taken effect in the file, once a rank has returned from `returned`
/// calls.
std::size_t durable_calls(const Program& program, std::size_t returned) {
    if (returned == program.calls.size()) {
        return returned;
    }
    const SyncSettings& sync = program.settings.sync;
    for (std::size_t i = returned; sync.mode != SyncMode::off && i-- > 0;) {
        const Call::Kind kind = program.calls[i].kind;
        if (kind == Call::Kind::checkpoint) {
            return i + 1;
        }
        if (kind == Call::Kind::next_step && sync.background != Background::on) {
            return i;  // The new step itself need not count.
        }
    }
    return sync.mode == SyncMode::off ? 0 : std::min<std::size_t>(returned, 1);
}

void require_no_wrong_cell(const Field& field, std::size_t cells,
                           const std::function<bool(std::size_t)>& is_wrong,
                           const std::function<std::string(std::size_t)>& describe) {
    std::size_t count = 0;
    std::size_t first = 0;
    std::size_t last = 0;
    for (std::size_t cell = 0; cell < cells; ++cell) {
        if (is_wrong(cell)) {
            first = count++ == 0 ? cell : first;
            last = cell;
        }
    }
    if (count > 0) {
        require(false, fmt::format("{} cells of {} are wrong, from flat index {} to {}. The first {}", count,
                                   field.name, first, last, describe(first)));
    }
}

/// A map of `count` cells from `first` on, with holes for those that are missing.
std::vector<Run> written_runs(const std::vector<bool>& is_missing, std::size_t first, std::size_t count) {
    std::vector<Run> runs;
    for (std::size_t i = 0; i < count; ++i) {
        if (i == 0 || is_missing[first + i] != is_missing[first + i - 1]) {
            runs.push_back({is_missing[first + i] ? no_cell : i, 0});
        }
        ++runs.back().length;
    }
    return runs;
}

std::vector<Code> read_cells(const Reader& reader, const Field& field, const Shape& shape) {
    std::vector<Code> cells(shape.cells(), missing_code);
    with_type(field.type, [&]<class T>(T) {
        const auto variable = reader.variable<T>(field.name);
        require(reader.all_of(variable) == whole(shape) || shape[0] > reader.info().steps,
                field.name + " has another shape than its dimensions");
        std::vector<bool> is_missing(cells.size());
        for (const Box& box : reader.missing(variable, whole(shape))) {
            for_each_cell(field, {.box = box}, [&](std::size_t cell) { is_missing[cell] = true; });
        }
        // The map of a variable with steps is for one step.
        const std::size_t frame = field.axis == step_axis ? field.inner.cells() : cells.size();
        std::vector<T> values(cells.size());
        for (std::size_t first = 0; first < cells.size(); first += frame) {
            const std::vector<Run> runs = written_runs(is_missing, first, frame);
            const Box box = field.axis == step_axis ? whole(field.inner) : whole(shape);
            const Selection selection = runs == std::vector{Run{0, frame}} ? Selection(box) : IndexMap(runs);
            reader.get(variable, field.axis == step_axis ? at_step(first / frame, selection) : selection,
                       std::span(values).subspan(first, frame));
        }
        for (std::size_t cell = 0; cell < cells.size(); ++cell) {
            cells[cell] = is_missing[cell] ? missing_code : code_of(values[cell]);
        }
    });
    return cells;
}

Contents read_contents(const Reader& reader, const Design& design) {
    require(reader.info().problem.empty(), reader.info().problem);
    const Schema& schema = reader.schema();
    Contents contents{{schema.variables().size()}};
    for (const Axis axis : {row_axis, other_row_axis}) {
        const Dimension* dimension = schema.find_dimension(axis_names.at(axis));
        contents.growth.lengths.at(axis) = dimension != nullptr ? dimension->length : 0;
    }
    std::size_t& steps = contents.growth.lengths[step_axis] = reader.info().steps;
    for (const VariableDefinition& variable :
         schema.variables()) {  // Those that have not ended keep their cells.
        for (const Box& box :
             variable.has_steps() ? reader.written(variable, whole(variable.shape)) : std::vector<Box>()) {
            steps = std::max(steps, box.start[0] + box.count[0]);
        }
    }
    if (const AttributeValue* label = find_attribute(schema.groups()[0].attributes, "label")) {
        contents.growth.label = static_cast<std::size_t>(label->values<int>().at(0));
    }
    for (std::size_t i = 0; i < contents.growth.fields; ++i) {
        const Field& field = design.fields.at(i);
        const VariableDefinition& variable = schema.variables()[i];
        require(variable.name == field.name && variable.has_steps() == (field.axis == step_axis) &&
                    variable.grows() == (field.axis != fixed_axis) &&
                    reader.compression(variable).empty() == (field.codec == Codec::none),
                field.name + " is not as it was defined");
        contents.arrays.push_back({read_cells(reader, field, contents.growth.shape_of(field))});
    }
    return contents;
}

std::vector<std::size_t> counts_in(const Growth& growth) {
    return {growth.fields, growth.lengths[step_axis], growth.lengths[row_axis],
            growth.lengths[other_row_axis], growth.label};
}

/// Each cell and each length must be as the durable calls left it, or as one of the later calls made it.
void compare_with_model(const Trial& trial, std::size_t furthest, Contents& found) {
    const std::vector<Call>& calls = trial.program.calls;
    const std::size_t durable = durable_calls(trial.program, furthest);
    Model model(trial.design, trial.start);
    const auto apply = [&](const Call& call) {
        model.apply(call);
        if (std::size_t ended = 0;
            call.kind == Call::Kind::open && std::ifstream(trial.ended_file()) >> ended) {
            model.take_up_steps(ended);
        }
    };
    std::ranges::for_each(std::span(calls).first(durable), apply);
    Contents saved = model.contents();
    saved.arrays.resize(std::max(saved.arrays.size(), found.arrays.size()));
    std::vector<std::vector<bool>> is_explained;
    for (std::size_t field = 0; field < found.arrays.size(); ++field) {
        const std::vector<Code>& cells = found.arrays[field].cells;
        saved.arrays[field].cells.resize(cells.size(), missing_code);
        is_explained.emplace_back(cells.size());
        std::transform(cells.begin(), cells.end(), saved.arrays[field].cells.begin(),
                       is_explained.back().begin(), std::equal_to<>());
    }
    model.on_change = [&](std::size_t field, std::size_t cell, Code code) {
        if (field < found.arrays.size() && cell < found.arrays[field].cells.size()) {
            const Code has = found.arrays[field].cells[cell];
            if (has == code) {
                is_explained[field][cell] = true;
            }
        }
    };
    std::vector<std::vector<std::size_t>> counts{counts_in(saved.growth)};
    for (std::size_t i = durable; i < std::min(furthest + 1, calls.size()); ++i) {
        apply(calls[i]);
        counts.push_back(counts_in(model.contents().growth));
    }

    trial.tell(fmt::format("{} calls were begun, and {} are durable\n", std::min(furthest + 1, calls.size()),
                           durable));
    for (std::size_t field = 0; field < found.arrays.size(); ++field) {
        const std::vector<Code>& cells = found.arrays[field].cells;
        require_no_wrong_cell(
            trial.design.fields[field], cells.size(),
            [&](std::size_t cell) { return !is_explained[field][cell]; },
            [&](std::size_t cell) {
                return fmt::format("is {}, and was saved as {}", name_of(cells[cell]),
                                   name_of(saved.arrays[field].cells[cell]));
            });
        found.arrays[field].is_overwritten = model.contents().arrays[field].is_overwritten;
    }
    const std::array count_names{"variables", "steps", "particles", "events", "as its label"};
    for (std::size_t i = 0; i < count_names.size(); ++i) {
        const std::size_t count = counts_in(found.growth)[i];
        require(std::ranges::any_of(counts, [&](const auto& each) { return each[i] == count; }),
                fmt::format("the file has {} {}, and {} were saved", count, count_names.at(i), counts[0][i]));
    }
}

void check_range(const Statistics& statistics, const Range& range, std::span<const Code> cells,
                 const std::function<double(Code)>& part, const std::string& subject) {
    std::vector<bool> occurs(INT16_MAX);
    std::size_t count = 0;
    for (const Code code : cells) {
        if (code > 0) {
            occurs[static_cast<std::size_t>(code)] = true;
            ++count;
        }
    }
    double min = HUGE_VAL;
    double max = -HUGE_VAL;
    for (Code code = 1; code < INT16_MAX; ++code) {
        min = occurs[static_cast<std::size_t>(code)] ? std::min(min, part(code)) : min;
        max = occurs[static_cast<std::size_t>(code)] ? std::max(max, part(code)) : max;
    }
    const bool is_exact =
        range.count == count && (count == 0 || (to_double(range.min) == min && to_double(range.max) == max));
    const bool is_bounds =
        count == 0 || (range.count > 0 && to_double(range.min) <= min && to_double(range.max) >= max);
    require(is_exact || (is_bounds && statistics.quality == StatsQuality::bounds),
            fmt::format("{} has {} values from {} to {}, but its statistics say {} from {} to {} ({})",
                        subject, count, min, max, range.count, to_double(range.min), to_double(range.max),
                        statistics.reason));
}

void check_statistics(const Statistics& statistics, const Field& field, std::span<const Code> cells,
                      const std::string& subject) {
    check_range(
        statistics, statistics.real, cells, [&](Code code) { return real_of(field.type, code); }, subject);
    if (is_complex(field.type)) {
        check_range(
            statistics, statistics.imag, cells, [&](Code code) { return imaginary_of(field.type, code); },
            subject);
    }
}

void check_queries(const Reader& reader, const Field& field, const Contents::Array& array) {
    const std::span cells(array.cells);
    if (std::ranges::none_of(cells, [](Code code) { return code > 0; })) {
        return;
    }
    const AnyVariable variable = reader.variable(field.name, field.type);
    const Statistics statistics = reader.stats(variable);
    check_statistics(statistics, field, cells, field.name);
    require(statistics.quality == StatsQuality::exact || array.is_overwritten,
            fmt::format("the statistics of {} are not exact: {}", field.name, statistics.reason));
    const std::size_t step_cells = field.inner.cells();
    for (std::size_t step = 0; field.axis == step_axis && step < cells.size() / step_cells; ++step) {
        check_statistics(reader.stats(variable, step), field, cells.subspan(step * step_cells, step_cells),
                         fmt::format("step {} of {}", step, field.name));
    }

    const Code sought = std::ranges::max(cells);
    const double value = real_of(field.type, sought);
    std::size_t matches = 0;
    reader.find(
        variable, {.above = value - 0.5, .below = value + 0.5, .part = Part::real}, [&](const Match& match) {
            Box box{match.cell, std::vector<std::size_t>(match.cell.size(), 1)};
            for_each_cell(field, {.box = box},
                          [&](std::size_t cell) { matches += cells[cell] == sought ? 1 : cells.size() + 1; });
        });
    require(matches == static_cast<std::size_t>(std::ranges::count(cells, sought)),
            fmt::format("find gives other cells of {} than those with {}", field.name, name_of(sought)));
}

/// Until a file is closed, `verify` also lists the steps that it has room for, but that do not count.
std::size_t cells_beyond_steps(const Flaw& flaw, const Design& design, const Contents& found) {
    const Box& box = flaw.box;
    if (std::ranges::find(design.fields, flaw.variable, &Field::name)->axis != step_axis) {
        return 0;
    }
    const std::size_t begin = std::max(box.start[0], found.growth.lengths[step_axis]);
    const std::size_t end = box.start[0] + box.count[0];
    return begin < end ? box.cells() / box.count[0] * (end - begin) : 0;
}

void check_checksums(const Trial& trial, const Contents& found) {
    const Verification verification = verify(trial.path);
    std::size_t all = 0;
    std::size_t missing = 0;
    std::size_t excused = 0;
    for (const Contents::Array& array : found.arrays) {
        all += array.cells.size();
        missing += static_cast<std::size_t>(std::ranges::count(array.cells, missing_code));
        excused += array.is_overwritten ? array.cells.size() : 0;
    }
    std::size_t flawed = 0;
    for (const Flaw& flaw : verification.flaws) {
        require(flaw.kind == Flaw::Kind::missing,
                fmt::format("verify finds {} of {} corrupt or unreadable. {}", to_string(flaw.box),
                            flaw.variable, flaw.cause));
        flawed += flaw.cells - cells_beyond_steps(flaw, trial.design, found);
    }
    require(
        flawed == missing && verification.checked_cells + verification.unchecked_cells == all - missing &&
            verification.unchecked_cells <= excused,
        fmt::format("of {} cells {} are missing, but verify counts {} missing, {} checked and {} unchecked",
                    all, missing, flawed, verification.checked_cells, verification.unchecked_cells));
}

void succeed(int status) {
    require(status == NC_NOERR, std::string("NetCDF fails: ") + nc_strerror(status));
}

/// NetCDF-C reads all three formats. In a closed file, it sees the fill value in the missing cells of a
/// variable that has one.
void compare_with_stock(const Trial& trial, const Contents& found) {
    int file = 0;
    succeed(nc_open(trial.path.c_str(), NC_NOWRITE, &file));
    for (std::size_t number = 0; number < found.arrays.size(); ++number) {
        const Field& field = trial.design.fields[number];
        const std::vector<Code>& cells = found.arrays[number].cells;
        Box box = whole(found.growth.shape_of(field));
        box.start.push_back(0);  // for the parts of complex numbers, where those have a dimension
        box.count.push_back(2);
        int id = 0;
        succeed(nc_inq_varid(file, field.name.c_str(), &id));
        with_type(field.type, [&]<class T>(T) {
            std::vector<T> values(cells.size());
            succeed(cells.empty() ? NC_NOERR
                                  : nc_get_vara(file, id, box.start.data(), box.count.data(), values.data()));
            const Code in_holes = field.has_fill ? fill_code : missing_code;
            const auto expected = [&](std::size_t cell) {
                return cells[cell] == missing_code ? in_holes : cells[cell];
            };
            require_no_wrong_cell(
                field, cells.size(),
                [&](std::size_t cell) {
                    return expected(cell) != missing_code && values[cell] != value_of<T>(expected(cell));
                },
                [&](std::size_t cell) {
                    return fmt::format("is {} to slabio, but {} to NetCDF", name_of(cells[cell]),
                                       name_of(code_of(values[cell])));
                });
        });
    }
    for (const Axis axis : {step_axis, row_axis, other_row_axis}) {
        int id = 0;
        std::size_t length = 0;
        if (trial.design.has(axis, found.growth.fields)) {
            succeed(nc_inq_dimid(file, axis_names.at(axis), &id));
            succeed(nc_inq_dimlen(file, id, &length));
        }
        require(length == found.growth.lengths.at(axis),
                fmt::format("NetCDF gives {} the length {}", axis_names.at(axis), length));
    }
    succeed(nc_close(file));
}

}  // namespace

Contents judge(const Trial& trial) {
    const std::size_t furthest = furthest_call(trial);
    if (furthest == 0 && trial.start.growth.fields == 0 && !std::filesystem::exists(trial.path)) {
        return {};
    }
    const Reader reader(trial.path);
    Contents found = read_contents(reader, trial.design);
    compare_with_model(trial, furthest, found);
    for (std::size_t field = 0; field < found.arrays.size(); ++field) {
        check_queries(reader, trial.design.fields[field], found.arrays[field]);
    }
    check_checksums(trial, found);
    const FileState state = reader.info().state;
    require(state != FileState::complete || !found.lacks_cells(),
            "the file is called complete, but lacks cells");
    if (furthest == trial.program.calls.size()) {
        require(state != FileState::open && state != FileState::foreign &&
                    (state == FileState::partial) == found.lacks_cells(),
                "the closed file has the wrong state");
        for (const char* ending : {".slabio-journal", ".slabio-lock"}) {
            require(!std::filesystem::exists(trial.path.string() + ending),
                    "the closed file does not stand alone");
        }
        compare_with_stock(trial, found);
    }
    return found;
}

}  // namespace slabio::test
