#include <fmt/ranges.h>
#include <nanobind/ndarray.h>

#include <array>
#include <map>

#include "arrays.hpp"
#include "bindings/c/boundary.hpp"
#include "comm/mpi_call.hpp"
#include "geometry/boxes.hpp"
#include "pieces/conversion.hpp"
#include "settings/layers.hpp"
#include "writer/lookup.hpp"

namespace slabio::python {
namespace {

using namespace detail;
using namespace nb::literals;

using Step = std::optional<std::size_t>;
using Setting = std::pair<std::optional<std::string>, std::pair<std::string, std::string>>;

MPI_Comm communicator_from(std::optional<MPI_Fint> handle) {
    if (!mpi_is_running()) {
        fail(ErrorCode::usage, "MPI is not running");
    }
    return handle ? MPI_Comm_f2c(*handle) : MPI_COMM_SELF;
}

/// Whether it was this that started it.
bool start_mpi() {
    int is_started = 0;
    MPI_Initialized(&is_started);
    if (int provided = 0; is_started == 0) {
        check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &provided));
    }
    return is_started == 0;
}

std::string mpi_library() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
    int length = 0;
    MPI_Get_library_version(text.data(), &length);
    return text.data();
}

WriterOptions options_from(int mode, const std::vector<Setting>& settings,
                           const std::filesystem::path& config, const std::string& fingerprint,
                           double unwind_wait) {
    WriterOptions options{static_cast<Mode>(mode),
                          {},
                          config,
                          std::chrono::milliseconds(static_cast<long>(1000 * unwind_wait)),
                          fingerprint};
    for (const auto& [pattern, entry] : settings) {
        set_key(options.settings, pattern, entry.first, entry.second);
    }
    return options;
}

/// With a `fault` it only joins the other ranks, to make all of them throw that.
void open_writer(Writer* self, std::optional<MPI_Fint> handle, const std::filesystem::path& path,
                 const Schema* schema, const WriterOptions* options,
                 const std::optional<std::pair<int, std::string>>& fault) {
    const MPI_Comm comm = communicator_from(handle);
    convert_together(comm, path.c_str(), [&] {
        if (fault) {
            throw Error(static_cast<ErrorCode>(fault->first), fault->second);
        }
    });
    new (self) Writer(comm, path, required(schema, "schema"), required(options, "options"));
}

Lookup::Found found_in(const Writer& writer, const std::string& name) {
    std::optional<Lookup::Found> found = Lookup::find(writer, name);
    // If there is none, the writer says why.
    return found ? std::move(*found) : Lookup::Found{writer.variable(name, Type()), false};
}

/// A key that does not name all dimensions of a variable with steps selects in one of those.
Shape shape_for(const Lookup::Found& found, nb::handle key) {
    const Shape& shape = found.variable.shape;
    return found.has_steps && named_dimensions(key) < shape.size() ? without_first(shape) : shape;
}

Batch::Item item_of(const Writer& writer, const std::string& name, nb::handle key, const Array& values,
                    Step step) {
    Lookup::Found found = found_in(writer, name);
    if (values.type != found.variable.type && is_convertible(values.type, found.variable.type)) {
        found.variable.type = values.type;
        found.variable.widened = true;
    }
    const auto item = [&](Selection selection, AnyView view) {
        selection.step = step;
        return Batch::Item{std::move(found.variable), std::move(selection), std::move(view)};
    };
    if (nb::isinstance<IndexMap>(key)) {
        return item(nb::cast<const IndexMap&>(key), values.view());
    }
    const Indexed indexed = index_into(name, shape_for(found, key), key);
    return item(indexed.selection(), values.view_for(name, indexed));
}

void put(Writer& writer, const std::string& name, nb::handle key, const Array& values, Step step) {
    const Batch::Item item = item_of(writer, name, key, values, step);
    unlocked([&] { writer.put(item.variable, item.selection, item.values); });
}

void get(Writer& writer, const std::string& name, nb::handle key, const Array& values, Step step,
         bool fills) {
    const Batch::Item item = item_of(writer, name, key, values, step);
    unlocked([&] {
        writer.get(item.variable, item.selection, item.values, fills ? Missing::fill : Missing::error);
    });
}

/// The span, and its bytes as an array that keeps their memory alive.
nb::tuple lend_span(Writer& writer, const std::string& name, nb::handle key, Step step) {
    const Lookup::Found found = found_in(writer, name);
    std::optional<Indexed> indexed;
    if (!nb::isinstance<IndexMap>(key)) {
        indexed = index_into(name, shape_for(found, key), key);
    }
    if (indexed && std::ranges::count(indexed->is_reversed, true) > 0) {
        throw BadIndex("the slices of a span cannot run backwards");
    }
    Selection selection = indexed ? indexed->selection() : Selection(nb::cast<const IndexMap&>(key));
    selection.step = step;
    AnySpan span = unlocked([&] { return writer.span(found.variable, selection); });
    using Kept = std::shared_ptr<std::byte>;
    const nb::capsule owner(new Kept(Loan::in(span)->memory),
                            [](void* kept) noexcept { delete static_cast<Kept*>(kept); });
    const nb::ndarray<nb::numpy, std::uint8_t> bytes(span.data(),
                                                     {span.size() * size_of(found.variable.type)}, owner);
    return nb::make_tuple(nb::cast(std::move(span)), bytes);
}

/// `combine` takes the bytes of both operands, and gives those of the result.
AnyOperation operation_for(const nb::object& op, Type type) {
    if (nb::isinstance<nb::str>(op)) {
        const auto name = nb::cast<std::string>(op);
        const auto* const found = std::ranges::find(builtin_names, name);
        if (found == builtin_names.end()) {
            fail(ErrorCode::invalid_argument, "op is \"{}\"; it can be {}, or a function", name,
                 fmt::join(builtin_names, ", "));
        }
        return static_cast<Builtin>(found - builtin_names.begin());
    }
    const auto function = [combine = nb::handle(op), bytes = size_of(type)](
                              const void* left, std::ptrdiff_t left_stride, void* right,
                              std::ptrdiff_t right_stride, std::size_t count) {
        const nb::gil_scoped_acquire with_gil;
        const auto memory_of = [&](const void* first, std::ptrdiff_t stride) {
            return repeated(memory_at(first, bytes), count, stride * static_cast<std::ptrdiff_t>(bytes));
        };
        const auto bytes_of = [&](const Memory& memory) {
            Bytes packed(memory.bytes);
            gather(memory, packed.data());
            return nb::bytes(packed.data(), packed.size());
        };
        const Memory target = memory_of(right, right_stride);
        scatter(static_cast<const std::byte*>(
                    nb::cast<nb::bytes>(combine(bytes_of(memory_of(left, left_stride)), bytes_of(target)))
                        .data()),
                target);
    };
    return {function, size_of(type), 1};
}

void put_reduced(Writer& writer, const std::string& name, nb::handle key, const Array* values,
                 const nb::object& op, std::optional<MPI_Fint> group,
                 const std::optional<std::pair<int, std::string>>& refusal) {
    const auto members = group ? std::optional(MPI_Comm_f2c(*group)) : std::nullopt;
    std::optional<Batch::Item> item;
    AnyOperation operation = Builtin::sum;
    const std::optional<Error> fault = fault_of([&] {
        if (refusal) {
            throw Error(static_cast<ErrorCode>(refusal->first), refusal->second);
        }
        item = item_of(writer, name, key, required(values, "values"), {});
        operation = operation_for(op, item->values.type());
        if (item->selection.map || item->selection.stride) {
            fail(ErrorCode::invalid_argument, "put_reduced takes a box, with no strides");
        }
    });
    unlocked([&] {
        fault ? Refusal::put_reduced(writer, members, *fault)
              : writer.put_reduced(item->variable, item->selection.box, item->values, operation, members);
    });
}

/// A batch, and what keeps its values alive.
struct Pieces {
    Batch batch;
    std::vector<std::shared_ptr<void>> owners;
};

void add_piece(const Writer& writer, Pieces& pieces, const std::string& name, nb::handle key,
               const Array& values, Step step) {
    const Batch::Item item = item_of(writer, name, key, values, step);
    pieces.batch.add(item.variable, item.selection, item.values);
    pieces.owners.push_back(values.owner);
}

struct Boxes {
    AnyVariable variable;
    std::vector<Box> boxes{};
};

Boxes boxes_of(const Writer& writer, const std::string& name, const nb::list& keys) {
    const Lookup::Found found = found_in(writer, name);
    Boxes all{found.variable};
    for (const nb::handle key : keys) {
        all.boxes.push_back(box_in(name, shape_for(found, key), key));
    }
    return all;
}

/// The places in the list of those that the file lacks.
std::vector<std::size_t> plan(Writer& writer, const Boxes& all) {
    const std::vector<Box> lacking = writer.plan(all.variable, all.boxes);
    std::vector<std::size_t> places;
    for (std::size_t place = 0; places.size() < lacking.size(); ++place) {
        if (all.boxes.at(place) == lacking[places.size()]) {
            places.push_back(place);
        }
    }
    return places;
}

void set_attribute(Writer& writer, const std::string& owner, const std::string& name, nb::handle raw) {
    const AttributeValue value = value_from(raw);
    unlocked([&] {
        const auto found = Lookup::find(writer, owner);
        found ? writer.attribute(found->variable, name, value) : writer.attribute(Group{owner}, name, value);
    });
}

void put_strings(Writer& writer, const std::string& name, const std::vector<std::string>& dimensions,
                 const nb::dict& attributes, nb::handle values, std::size_t first, std::size_t fixed_length) {
    StringVariable variable{name, dimensions, {}, fixed_length};
    for (const auto& [key, raw] : attributes) {
        variable.attributes.push_back({nb::cast<std::string>(key), value_from(raw)});
    }
    const AttributeValue strings = value_from(values);
    unlocked([&] { writer.put_strings(variable, strings.strings(), first); });
}

/// Joins the other ranks in a collective call, only to make all of them throw.
void refuse(Writer& writer, const std::string& call, int code, const std::string& message) {
    const std::map<std::string, void (*)(Writer&, const Error&)> calls{
        {"define", Refusal::define}, {"append", Refusal::append},   {"rewind", Refusal::rewind},
        {"plan", Refusal::plan},     {"put_all", Refusal::put_all}, {"put_strings", Refusal::put_strings}};
    calls.at(call)(writer, Error(static_cast<ErrorCode>(code), message));
}

nb::tuple close(Writer& writer) {
    const CloseReport report = unlocked([&] { return writer.close(); });
    return nb::make_tuple(report.complete, report.overlap_count,
                          list_of(report.overlaps, [](const Overlap& each) {
                              return nb::make_tuple(each.variable, slices_of(each.box), each.rank,
                                                    each.other_rank, each.same_values);
                          }));
}

/// Of what a key selects.
nb::tuple shape_of(const Writer& writer, const std::string& name, nb::handle key) {
    const Lookup::Found found = found_in(writer, name);
    const std::vector<std::size_t> shape = nb::isinstance<IndexMap>(key)
                                               ? std::vector{nb::cast<const IndexMap&>(key).size()}
                                               : index_into(name, shape_for(found, key), key).result_shape;
    return nb::tuple(nb::cast(shape));
}

nb::dict describe(const Writer& writer, const std::string& name) {
    const auto [definition, own_fill] = Lookup::values_of(writer, name);
    return describe_values(definition, own_fill);
}

}  // namespace

void bind_writer(nb::module_& module) {
    const nb::call_guard<nb::gil_scoped_release> without_gil;
    module.def("start_mpi", start_mpi, without_gil);
    module.def(
        "stop_mpi", [] { return mpi_is_running() && MPI_Finalize() == MPI_SUCCESS; }, without_gil);
    module.def("keep_for_ever", [](nb::handle writer) { writer.inc_ref(); });
    module.def("mpi_library", mpi_library);
    module.def("writer_options", options_from);
    const nb::class_<WriterOptions> options(module, "WriterOptions");
    const nb::class_<Boxes> boxes(module, "Boxes");
    const nb::class_<AnySpan> spans(module, "Span");
    nb::class_<Pieces>(module, "Pieces").def(nb::init<>());
    nb::class_<Writer>(module, "Writer")
        .def("__init__", open_writer, "comm"_a.none(), "path"_a, "schema"_a.none(), "options"_a.none(),
             "fault"_a.none(), without_gil)
        .def("describe", describe)
        .def("shape_of", shape_of, "name"_a, "key"_a.none())
        .def("put", put, "name"_a, "key"_a.none(), "values"_a, "step"_a.none())
        .def("get", get, "name"_a, "key"_a.none(), "values"_a, "step"_a.none(), "fills"_a)
        .def("span", lend_span, "name"_a, "key"_a.none(), "step"_a.none())
        .def(
            "put_span", [](Writer& self, AnySpan& span) { self.put(std::move(span)); }, without_gil)
        .def("put_reduced", put_reduced, "name"_a, "key"_a.none(), "values"_a.none(), "op"_a.none(),
             "group"_a.none(), "fault"_a.none())
        .def("schema", &Writer::schema)
        .def("full_shape",
             [](const Writer& self, const std::string& name) {
                 return tuple_of(found_in(self, name).variable.shape);
             })
        .def("add_piece", add_piece, "pieces"_a, "name"_a, "key"_a.none(), "values"_a, "step"_a.none())
        .def(
            "put_all", [](Writer& self, const Pieces& pieces) { self.put_all(pieces.batch); }, without_gil)
        .def("boxes_of", boxes_of)
        .def("plan", plan, without_gil)
        .def("missing",
             [](const Writer& self, const std::string& name, nb::handle key) {
                 const AnyVariable variable = found_in(self, name).variable;
                 const Box box = box_in(name, variable.shape, key);
                 return list_of(unlocked([&] { return self.missing(variable, box); }), slices_of);
             })
        .def("define", &Writer::define, without_gil)
        .def("attribute", set_attribute)
        .def("put_strings", put_strings)
        .def(
            "append",
            [](Writer& self, const std::string& name, std::int64_t mine) {
                return self.append({name}, mine);
            },
            without_gil)
        .def("length", [](const Writer& self, const std::string& name) { return self.length({name}); })
        .def("chunks",
             [](const Writer& self, const std::string& name) {
                 return tuple_of(self.chunks(found_in(self, name).variable));
             })
        .def("found", [](const Writer& self) { return static_cast<int>(self.found()); })
        .def("steps", &Writer::steps)
        .def("next_step", &Writer::next_step, without_gil)
        .def("end_step", &Writer::end_step, without_gil)
        .def("rewind_to_step", &Writer::rewind_to_step, without_gil)
        .def("checkpoint", &Writer::checkpoint, without_gil)
        .def("save", &Writer::save, without_gil)
        .def("progress", &Writer::progress, without_gil)
        .def("refuse", refuse, without_gil)
        .def("leave", Refusal::leave, without_gil)
        .def("close", close);
}

}  // namespace slabio::python
