#include <algorithm>
#include <bit>

#include "arrays.hpp"
#include "cli/drawing.hpp"
#include "geometry/boxes.hpp"
#include "reader/access.hpp"
#include "schema/names.hpp"

namespace slabio::python {
namespace {

using namespace detail;
using namespace nb::literals;

/// Throws what the reader has to say if there is none.
const VariableDefinition& definition_of(const Reader& reader, const std::string& name) {
    const Schema& schema = reader.schema();
    const VariableDefinition* found = schema.find_variable(name);
    return found != nullptr ? *found : schema.variables()[schema.index_of(reader.variable(name, Type()))];
}

nb::dict dict_of(const FileInfo& info) {
    nb::dict own;
    own["format"] = std::string(to_string(info.format));
    own["state"] = static_cast<int>(info.state);
    own["problem"] = info.problem;
    own["unreadable"] = info.unreadable;
    own["unlimited"] = info.unlimited;
    own["steps"] = info.steps;
    own["fingerprint"] = info.fingerprint;
    own["damage"] = info.damage;
    return own;
}

/// None in a classic file.
nb::object form_of(const Contents& contents, const std::string& variable) {
    const auto found = contents.forms.find(variable);
    if (found == contents.forms.end()) {
        return nb::none();
    }
    const DatasetForm& form = found->second;
    nb::dict own;
    own["chunks"] = form.chunks;
    own["filters"] = list_of(form.filter_parameters, [](auto& each) { return each; });
    own["is_big_endian"] = form.is_big_endian;
    own["implies_boolean"] = form.implies_boolean;
    own["enumeration"] = form.enumeration;
    own["members"] = list_of(
        form.members, [](auto& each) { return nb::make_tuple(each.first, raw_value_of(each.second)); });
    return own;
}

nb::dict describe_file(const Reader& reader) {
    const Contents& contents = ReaderAccess::contents_of(reader);
    nb::dict own = dict_of(reader.info());
    own["label"] = contents.label ? raw_value_of(*contents.label) : nb::none();
    own["groups"] = list_of(contents.schema.groups(), [](const GroupDefinition& group) {
        return nb::make_tuple(group.name, raw_attributes_of(group.attributes));
    });
    own["dimensions"] = list_of(contents.schema.dimensions(), [&](const Dimension& dimension) {
        return nb::make_tuple(dimension.name, dimension.unlimited ? reader.info().steps : dimension.length);
    });
    own["variables"] = list_of(contents.schema.variables(), [](auto& variable) { return variable.name; });
    own["strings"] = list_of(contents.strings, [&](const StringVariable& variable) {
        return nb::make_tuple(variable.name, variable.dimensions, tuple_of(variable.shape),
                              raw_attributes_of(variable.attributes), form_of(contents, variable.name));
    });
    return own;
}

nb::dict describe_variable(const Reader& reader, const std::string& name) {
    const Contents& contents = ReaderAccess::contents_of(reader);
    const VariableDefinition& variable = definition_of(reader, name);
    const auto range = contents.own_ranges.find(name);
    const auto members = contents.compounds.find(name);
    nb::dict own = describe_values(variable, contents.own_fill(name));
    own["shape"] = tuple_of(reader.all_of(variable).count);
    own["chunks"] = tuple_of(reader.chunks(variable));
    own["compression"] = reader.compression(variable);
    own["written_fraction"] = reader.written_fraction(variable);
    own["has_triangle"] = variable.triangle() != Triangle::none;
    if (const auto odd = contents.odd_fill_values.find(name); odd != contents.odd_fill_values.end()) {
        own["attributes"][fill_attribute] = raw_value_of(odd->second);
    }
    own["form"] = form_of(contents, name);
    own["own_range"] = range != contents.own_ranges.end() ? raw_value_of(range->second) : nb::none();
    own["members"] = members != contents.compounds.end()
                         ? nb::object(nb::make_tuple(members->second[0], members->second[1]))
                         : nb::none();
    return own;
}

/// Those of the selected cells that lie in a box, by their places in the selection.
std::optional<Box> places_in(const StridedBox& cells, const Box& box) {
    Box places = whole(cells.count);
    for (std::size_t d = 0; d < cells.count.size(); ++d) {
        places.start[d] = divide_up(box.start[d] - cells.start[d], cells.stride[d]);
        places.count[d] = divide_up(end_of(box, d) - cells.start[d], cells.stride[d]) - places.start[d];
    }
    return places.cells() > 0 ? std::optional(places) : std::nullopt;
}

Box box_around(const StridedBox& cells) {
    Box box{cells.start, cells.count};
    for (std::size_t d = 0; d < box.count.size(); ++d) {
        box.count[d] = (cells.count[d] - 1) * cells.stride[d] + 1;
    }
    return box;
}

/// A new array, in C order, of what a key selects.
class Reading {
public:
    Reading(const Reader& reader, const VariableDefinition& variable, Indexed indexed, std::byte* values)
        : reader_(reader), variable_(variable), indexed_(std::move(indexed)), values_(values) {}

    void read_all() const { read(whole(indexed_.cells.count)); }

    /// Gives a flag for each element, which is set if nobody wrote it; none if there is no such element.
    [[nodiscard]] std::vector<std::uint8_t> read_written() const {
        std::vector<Box> parts;
        std::size_t cells = 0;
        for (const Box& written : reader_.written(variable_, box_around(indexed_.cells))) {
            if (const auto places = places_in(indexed_.cells, written)) {
                cells += parts.emplace_back(*places).cells();
            }
        }
        if (cells == indexed_.cells.count.cells()) {
            read_all();
            return {};
        }
        std::vector<std::uint8_t> gaps(indexed_.cells.count.cells(), 1);
        for (const Box& places : parts) {
            read(places);
            const Box own = mirrored(places);
            for_each_run(own, indexed_.cells.count, [&](const Box& run) {
                std::fill_n(&gaps[offset_in(whole(indexed_.cells.count), run.start)], run.cells(), 0);
            });
        }
        return gaps;
    }

private:
    /// Where they are in the array.
    [[nodiscard]] Box mirrored(Box places) const {
        for (std::size_t d = 0; d < places.start.size(); ++d) {
            if (indexed_.is_reversed.at(d)) {
                places.start[d] = indexed_.cells.count[d] - end_of(places, d);
            }
        }
        return places;
    }

    void read(const Box& places) const {
        const Shape& count = indexed_.cells.count;
        Indexed part = indexed_;
        part.cells.count = places.count;
        Shape first = places.start;
        std::vector<std::ptrdiff_t> strides(count.size());
        std::ptrdiff_t stride = 1;
        for (std::size_t d = count.size(); d-- > 0; stride *= static_cast<std::ptrdiff_t>(count[d])) {
            part.cells.start[d] += places.start[d] * part.cells.stride[d];
            strides[d] = part.is_reversed.at(d) ? -stride : stride;
            first[d] = part.is_reversed.at(d) ? count[d] - 1 - first[d] : first[d];
        }
        const std::size_t cell_bytes = size_of(variable_.type);
        reader_.get(variable_, part.selection(),
                    AnyView::strided(variable_.type, values_ + offset_in(whole(count), first) * cell_bytes,
                                     places.count, strides, cell_bytes, true));
    }

    const Reader& reader_;
    const VariableDefinition& variable_;
    Indexed indexed_;
    std::byte* values_;
};

nb::object read_into(const Reader& reader, const std::string& name, nb::handle key, const Array& target,
                     bool only_written) {
    const VariableDefinition& variable = definition_of(reader, name);
    Indexed indexed = index_into(name, unlocked([&] { return reader.all_of(variable).count; }), key);
    const std::size_t cells = indexed.cells.count.cells();
    if (cells == 0) {
        return nb::none();
    }
    std::byte* values = contiguous(target.view().memory());
    if (values == nullptr || !target.is_writable || target.type != variable.type ||
        target.view().size() != cells) {
        fail(ErrorCode::invalid_argument, "the array does not fit the cells");
    }
    const Reading reading(reader, variable, std::move(indexed), values);
    const std::vector<std::uint8_t> gaps = unlocked([&] {
        return only_written ? reading.read_written() : (reading.read_all(), std::vector<std::uint8_t>());
    });
    return gaps.empty() ? nb::none() : nb::object(nb::bytearray(gaps.data(), gaps.size()));
}

void get_into(const Reader& reader, const std::string& name, nb::handle key, const Array& target,
              std::optional<std::size_t> step, bool fills) {
    const AnyVariable variable = reader.variable_as(name, target.type);
    std::optional<Indexed> indexed;
    if (!nb::isinstance<IndexMap>(key)) {
        indexed = index_into(
            name,
            step && !variable.shape.empty() ? without_first(variable.shape) : reader.all_of(variable).count,
            key);
    }
    Selection selection = indexed ? indexed->selection() : Selection(nb::cast<const IndexMap&>(key));
    selection.step = step;
    if (indexed && target.view().size() != indexed->cells.count.cells()) {
        fail(ErrorCode::invalid_argument, "the array has {} elements, but {} cells of \"{}\" are selected",
             target.view().size(), indexed->cells.count.cells(), name);
    }
    const AnyView view = indexed ? target.view_for(name, *indexed) : target.view();
    unlocked([&] { reader.get(variable, selection, view, fills ? Missing::fill : Missing::error); });
}

nb::tuple tuple_of(const Range& range) {
    return nb::make_tuple(range.min, range.max, range.count, range.nan_count);
}

nb::tuple tuple_of(const Statistics& stats) {
    return nb::make_tuple(static_cast<int>(stats.quality), stats.reason, tuple_of(stats.real),
                          tuple_of(stats.imag));
}

template <auto Boxes>
nb::list list_boxes(const Reader& reader, const std::string& name, nb::handle key) {
    const VariableDefinition& variable = definition_of(reader, name);
    const Box box = box_in(name, reader.all_of(variable).count, key);
    return list_of(unlocked([&] { return (reader.*Boxes)(variable, box); }), slices_of);
}

nb::tuple find_in(const Reader& reader, const std::string& name, nb::handle key, const nb::kwargs& given) {
    const VariableDefinition& variable = definition_of(reader, name);
    const ValueRange range{nb::cast<std::optional<Number>>(given["above"]),
                           nb::cast<std::optional<Number>>(given["below"]),
                           nb::cast<bool>(given["nan"]),
                           static_cast<Part>(nb::cast<int>(given["part"])),
                           nb::cast<std::optional<std::size_t>>(given["step"]),
                           box_in(name, reader.all_of(variable).count, key),
                           nb::cast<std::optional<std::size_t>>(given["limit"]).value_or(SIZE_MAX)};
    std::vector<std::size_t> cells;
    std::vector<std::uint64_t> numbers;  // the bits of 64-bit numbers of the variable's kind
    std::size_t count = 0;
    const auto keep = [&](const Number& number) {
        numbers.push_back(std::visit([](auto value) { return std::bit_cast<std::uint64_t>(value); }, number));
    };
    const FindResult result = unlocked([&] {
        return reader.find(variable, range, [&](const Match& match) {
            ++count;
            cells.insert(cells.end(), match.cell.begin(), match.cell.end());
            keep(match.real);
            if (is_complex(variable.type)) {
                keep(match.imag);
            }
        });
    });
    return nb::make_tuple(count, nb::bytearray(cells.data(), cells.size() * sizeof cells[0]),
                          nb::bytearray(numbers.data(), numbers.size() * sizeof numbers[0]), result.has_more,
                          result.blocks, result.blocks_read);
}

std::string draw(const Reader& reader, const std::string& name, std::optional<std::size_t> step,
                 const std::vector<std::string>& axes) {
    const VariableDefinition& variable = definition_of(reader, name);
    return cli::as_svg(
        cli::picture_of(reader, variable, cli::framing_of(reader, variable, step, axes), cli::svg_grid));
}

nb::tuple verify_file(const std::filesystem::path& path) {
    const Verification found = unlocked([&] { return verify(path); });
    const auto flaw_of = [](const Flaw& flaw) {
        return nb::make_tuple(static_cast<int>(flaw.kind), flaw.variable, slices_of(flaw.box), flaw.cells,
                              flaw.cause);
    };
    return nb::make_tuple(list_of(found.flaws, flaw_of), found.checked_cells, found.unchecked_cells,
                          found.info.damage);
}

}  // namespace

void bind_reader(nb::module_& module) {
    using Gaps = std::vector<Box> (Reader::*)(const AnyVariable&, const Box&) const;
    using Step = std::optional<std::size_t>;
    const nb::call_guard<nb::gil_scoped_release> without_gil;
    nb::class_<Reader>(module, "Reader")
        .def(nb::init<const std::filesystem::path&>(), without_gil)
        .def("describe", describe_file)
        .def("describe_variable", describe_variable)
        .def("read", read_into, "name"_a, "key"_a.none(), "target"_a, "only_written"_a)
        .def("get", get_into, "name"_a, "key"_a.none(), "target"_a, "step"_a.none(), "fills"_a)
        .def("strings",
             [](const Reader& self, const std::string& name) {
                 return list_of(unlocked([&] { return self.strings(name); }),
                                [](const std::string& each) { return nb::bytes(each.data(), each.size()); });
             })
        .def("written", list_boxes<&Reader::written>)
        .def("missing", list_boxes<static_cast<Gaps>(&Reader::missing)>)
        .def(
            "stats",
            [](const Reader& self, const std::string& name, Step step) {
                const VariableDefinition& variable = definition_of(self, name);
                return tuple_of(
                    unlocked([&] { return step ? self.stats(variable, *step) : self.stats(variable); }));
            },
            "name"_a, "step"_a.none())
        .def(
            "block_stats",
            [](const Reader& self, const std::string& name, Step step) {
                return list_of(unlocked([&] { return self.block_stats(definition_of(self, name), step); }),
                               [](const BlockStatistics& block) {
                                   return nb::make_tuple(slices_of(block.box), block.cells,
                                                         tuple_of(block.stats));
                               });
            },
            "name"_a, "step"_a.none())
        .def("find", find_in)
        .def("draw", draw, "name"_a, "step"_a.none(), "axes"_a, without_gil);
    module.def("verify", verify_file);
}

}  // namespace slabio::python
