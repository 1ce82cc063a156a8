#include <fmt/ranges.h>

#include "bindings/c/convert.hpp"

namespace slabio::detail {
namespace {

using ReaderObject = Behind<slabio_reader>;

AnyVariable variable_to_read(const Reader& reader, const char* name, Type type, bool convert) {
    const std::string own = required_text(name, "variable");
    return convert || Speaking::fortran() ? reader.variable_as(own, type) : reader.variable(own, type);
}

Box box_or_all(const Reader& reader, const AnyVariable& variable, const slabio_box* box) {
    return box != nullptr ? box_from(*box) : reader.all_of(variable);
}

}  // namespace
}  // namespace slabio::detail

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_reader_open(MPI_Comm comm, const char* path, slabio_order order,
                                 slabio_reader** reader) {
    return guarded([&] {
        convert_together(comm, path, [&] {
            required(reader, "reader") = nullptr;
            notation_from(order);
        });
        const Speaking speaking(notation_from(order));
        ReaderObject object{Speaking::now(), Reader(comm, path)};
        object.schema.reset(handle_for<slabio_schema>({object.notation, object.reader.schema()}));
        *reader = handle_for<slabio_reader>(std::move(object));
    });
}

void slabio_reader_close(slabio_reader* reader) {
    free_handle(reader);
}

slabio_status slabio_reader_refresh(slabio_reader* reader) {
    return with(reader, [&](ReaderObject& object) {
        object.reader.refresh();
        behind(object.schema.get()).schema = object.reader.schema();
    });
}

slabio_status slabio_reader_schema(const slabio_reader* reader, const slabio_schema** schema) {
    return with(reader,
                [&](const ReaderObject& object) { required(schema, "schema") = object.schema.get(); });
}

slabio_status slabio_reader_info(const slabio_reader* reader, slabio_file_info* info) {
    return with(reader, [&](ReaderObject& object) {
        const FileInfo& own = object.reader.info();
        const auto lines = [&](auto& texts) {
            return object.lasting(fmt::format("{}", fmt::join(texts, "\n")));
        };
        required(info, "info") = {static_cast<int>(own.format),
                                  static_cast<int>(own.state),
                                  own.steps,
                                  object.lasting(own.fingerprint),
                                  object.lasting(own.problem),
                                  lines(own.unreadable),
                                  lines(own.damage)};
    });
}

slabio_status slabio_reader_shape(const slabio_reader* reader, const char* variable, slabio_type type,
                                  slabio_shape* shape) {
    return with(reader, [&](const ReaderObject& object) {
        required(shape, "shape") =
            shape_for_c(variable_to_read(object.reader, variable, type_from(type), true).shape);
    });
}

slabio_status slabio_reader_chunks(const slabio_reader* reader, const char* variable, slabio_shape* chunks) {
    return with(reader, [&](const ReaderObject& object) {
        required(chunks, "chunks") = shape_for_c(object.reader.chunks(object.variable(variable)));
    });
}

slabio_status slabio_reader_compression(const slabio_reader* reader, const char* variable,
                                        const char** filters) {
    return with(reader, [&](ReaderObject& object) {
        required(filters, "filters") = object.lasting(object.reader.compression(object.variable(variable)));
    });
}

slabio_status slabio_reader_get(const slabio_reader* reader, const char* variable, const slabio_box* box,
                                slabio_type type, void* values, size_t count) {
    return with(reader, [&](const ReaderObject& object) {
        const AnyVariable own = variable_to_read(object.reader, variable, type_from(type), false);
        object.reader.get(own, box_or_all(object.reader, own, box), own.type, values, count);
    });
}

slabio_status slabio_reader_get_view(const slabio_reader* reader, const char* variable,
                                     const slabio_selection* selection, const slabio_view* view) {
    return with(reader, [&](const ReaderObject& object) {
        const GivenSelection given = given_selection(selection);
        const AnyView& values = behind(view).view;
        object.reader.get(variable_to_read(object.reader, variable, values.type(), given.given.convert),
                          selection_from(given), values);
    });
}

slabio_status slabio_reader_get_all(const slabio_reader* reader, const slabio_batch* batch,
                                    const size_t* step) {
    return with(reader, [&](const ReaderObject& object) {
        // What is wrong with a variable is for `get_all` to tell every rank.
        const auto find = [&](auto& item) {
            AnyVariable own{item.variable, item.view.type(), {}, item.selection.given.convert};
            fault_of(
                [&] { own = variable_to_read(object.reader, item.variable.c_str(), own.type, own.widened); });
            return own;
        };
        Batch own;
        if (const auto fault = fault_of([&] { own = batch_from(batch, find); })) {
            Refusal::get_all(object.reader, *fault);
        }
        object.reader.get_all(own, step_from(step));
    });
}

slabio_status slabio_reader_strings(const slabio_reader* reader, const char* variable, const char*** list,
                                    size_t* count) {
    return with(reader, [&](const ReaderObject& object) {
        give_list(list, count, object.reader.strings(required_text(variable, "variable")),
                  [](const std::string& each, ListStore& store) { return store.keep(each); });
    });
}

slabio_status slabio_reader_written(const slabio_reader* reader, const char* variable, const slabio_box* box,
                                    slabio_box** list, size_t* count) {
    return with(reader, [&](const ReaderObject& object) {
        const AnyVariable own = object.variable(variable);
        give_boxes(list, count, object.reader.written(own, box_or_all(object.reader, own, box)));
    });
}

slabio_status slabio_reader_missing(const slabio_reader* reader, const char* variable, const slabio_box* box,
                                    slabio_box** list, size_t* count) {
    return with(reader, [&](const ReaderObject& object) {
        const AnyVariable own = object.variable(variable);
        give_boxes(list, count, object.reader.missing(own, box_or_all(object.reader, own, box)));
    });
}

slabio_status slabio_reader_written_fraction(const slabio_reader* reader, const char* variable,
                                             double* fraction) {
    return with(reader, [&](const ReaderObject& object) {
        required(fraction, "fraction") = object.reader.written_fraction(object.variable(variable));
    });
}

slabio_status slabio_verify(MPI_Comm comm, const char* path, slabio_order order,
                            slabio_verification* result) {
    return guarded([&] {
        convert_together(comm, path, [&] {
            required(result, "result") = {};
            notation_from(order);
        });
        const Speaking speaking(notation_from(order));
        const Verification own = verify(comm, path);
        result->checked_cells = own.checked_cells;
        result->unchecked_cells = own.unchecked_cells;
        give_list(&result->flaws, &result->flaw_count, own.flaws, [](const Flaw& flaw, ListStore& store) {
            return slabio_flaw{static_cast<int>(flaw.kind), store.keep(flaw.variable), box_for_c(flaw.box),
                               flaw.cells, store.keep(flaw.cause)};
        });
    });
}
