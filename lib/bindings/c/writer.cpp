#include "bindings/c/convert.hpp"
#include "geometry/boxes.hpp"
#include "pieces/conversion.hpp"
#include "writer/lookup.hpp"

namespace slabio::detail {
namespace {

using WriterObject = Behind<slabio_writer>;

/// An unknown name is for the writer to report, with its file and rank.
AnyVariable variable_in(const WriterObject& object, const char* name) {
    const auto found = Lookup::find(object.writer, required_text(name, "variable"));
    return found ? found->variable : AnyVariable{name};
}

/// For values of `type`, which are converted if that `is_asked` for.
AnyVariable variable_for(const WriterObject& object, const char* name, Type type, bool is_asked = false) {
    AnyVariable variable = variable_in(object, name);
    if ((is_asked || Speaking::fortran()) && is_convertible(type, variable.type)) {
        variable.type = type;
        variable.widened = true;
    }
    return variable;
}

AnyVariable variable_for(const WriterObject& object, const char* name, const slabio_selection* selection,
                         const AnyView& view) {
    return variable_for(object, name, view.type(), required(selection, "selection").convert);
}

Box box_or_whole(const WriterObject& object, const AnyVariable& variable, const slabio_box* box) {
    if (box != nullptr) {
        return box_from(*box);
    }
    const auto found = Lookup::find(object.writer, variable.name);
    return whole(found && found->has_steps ? without_first(variable.shape) : variable.shape);
}

WriterOptions writer_options_from(const slabio_writer_options* given) {
    if (given == nullptr) {
        return {};
    }
    return {.mode = enum_from(given->mode, Mode::append, "mode"),
            .settings = given->settings != nullptr ? behind(given->settings).settings : Settings(),
            .config_file = optional_text(given->config_file),
            .fingerprint = optional_text(given->fingerprint)};
}

slabio_overlap overlap_for_c(const Overlap& overlap, ListStore& store) {
    return {store.keep(overlap.variable), box_for_c(overlap.box), overlap.rank, overlap.other_rank,
            overlap.same_values};
}

}  // namespace
}  // namespace slabio::detail

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_writer_open(MPI_Comm comm, const char* path, const slabio_schema* schema,
                                 const slabio_writer_options* options, slabio_writer** writer) {
    return guarded([&] {
        WriterOptions own;
        convert_together(comm, path, [&] {
            required(writer, "writer") = nullptr;
            behind(schema);
            own = writer_options_from(options);
        });
        const auto& [notation, contents] = behind(schema);
        const Speaking speaking(notation);
        *writer = handle_for<slabio_writer>({notation, Writer(comm, path, contents, own)});
    });
}

slabio_status slabio_writer_plan(slabio_writer* writer, const char* variable, const slabio_box* boxes,
                                 size_t count, bool* lacking) {
    return with(writer, [&](WriterObject& object) {
        AnyVariable own;
        std::vector<Box> all;
        if (const auto fault = fault_of([&] {
                own = variable_in(object, variable);
                all.reserve(count);
                std::ranges::transform(required_array(boxes, count, "boxes"), std::back_inserter(all),
                                       box_from);
            })) {
            Refusal::plan(object.writer, *fault);
        }
        const std::vector<Box> wanted = object.writer.plan(own, all);
        for (std::size_t i = 0, next = 0; lacking != nullptr && i < count; ++i) {
            lacking[i] = next < wanted.size() && wanted[next] == all[i];
            next += lacking[i] ? 1 : 0;
        }
    });
}

slabio_status slabio_writer_put(slabio_writer* writer, const char* variable, const slabio_box* box,
                                slabio_type type, const void* values, size_t count) {
    return with(writer, [&](WriterObject& object) {
        const AnyVariable own = variable_for(object, variable, type_from(type));
        object.writer.put(own, box_or_whole(object, own, box), type_from(type), values, count);
    });
}

slabio_status slabio_writer_put_view(slabio_writer* writer, const char* variable,
                                     const slabio_selection* selection, const slabio_view* view) {
    return with(writer, [&](WriterObject& object) {
        object.writer.put(variable_for(object, variable, selection, behind(view).view),
                          selection_from(given_selection(selection)), behind(view).view);
    });
}

slabio_status slabio_writer_put_all(slabio_writer* writer, const slabio_batch* batch) {
    return with(writer, [&](WriterObject& object) {
        Batch own;
        if (const auto fault = fault_of([&] {
                own = batch_from(batch, [&](auto& item) {
                    return variable_for(object, item.variable.c_str(), &item.selection.given, item.view);
                });
            })) {
            Refusal::put_all(object.writer, *fault);
        }
        object.writer.put_all(own);
    });
}

slabio_status slabio_writer_put_reduced(slabio_writer* writer, const char* variable, const slabio_box* box,
                                        const slabio_view* view, const slabio_operation* op,
                                        const MPI_Comm* group) {
    return with(writer, [&](WriterObject& object) {
        const auto members = group != nullptr ? std::optional(*group) : std::nullopt;
        AnyVariable own;
        Box cells;
        AnyOperation operation = Builtin::sum;
        if (const auto fault = fault_of([&] {
                own = variable_for(object, variable, behind(view).view.type());
                cells = box_or_whole(object, own, box);
                operation = operation_from(op, behind(view).view.type());
            })) {
            Refusal::put_reduced(object.writer, members, *fault);
        }
        object.writer.put_reduced(own, cells, behind(view).view, operation, members);
    });
}

slabio_status slabio_writer_get(slabio_writer* writer, const char* variable, const slabio_box* box,
                                slabio_type type, void* values, size_t count) {
    return with(writer, [&](WriterObject& object) {
        const AnyVariable own = variable_for(object, variable, type_from(type));
        object.writer.get(own, box_or_whole(object, own, box), AnyView(type_from(type), values, count, true));
    });
}

slabio_status slabio_writer_get_view(slabio_writer* writer, const char* variable,
                                     const slabio_selection* selection, const slabio_view* view) {
    return with(writer, [&](WriterObject& object) {
        object.writer.get(variable_for(object, variable, selection, behind(view).view),
                          selection_from(given_selection(selection)), behind(view).view);
    });
}

slabio_status slabio_writer_span(slabio_writer* writer, const char* variable,
                                 const slabio_selection* selection, slabio_span** span, void** values,
                                 size_t* count) {
    return with(writer, [&](WriterObject& object) {
        required(span, "span") = nullptr;
        required(values, "values") = nullptr;
        *span = handle_for<slabio_span>(
            {object.writer.span(variable_in(object, variable), selection_from(given_selection(selection)))});
        *values = behind(*span).span.data();
        if (count != nullptr) {
            *count = behind(*span).span.size();
        }
    });
}

slabio_status slabio_writer_put_span(slabio_writer* writer, slabio_span* span) {
    return with(writer, [&](WriterObject& object) {
        object.writer.put(std::move(behind(span).span));
        free_handle(span);
    });
}

void slabio_span_free(slabio_span* span) {
    free_handle(span);
}

slabio_status slabio_writer_next_step(slabio_writer* writer, size_t* step) {
    return with(writer, [&](WriterObject& object) {
        const std::size_t added = object.writer.next_step();
        if (step != nullptr) {
            *step = index_for_c(added);
        }
    });
}

slabio_status slabio_writer_end_step(slabio_writer* writer) {
    return with(writer, [](WriterObject& object) { object.writer.end_step(); });
}

slabio_status slabio_writer_rewind_to_step(slabio_writer* writer, size_t step) {
    return with(writer, [&](WriterObject& object) { object.writer.rewind_to_step(index_from(step)); });
}

slabio_status slabio_writer_checkpoint(slabio_writer* writer) {
    return with(writer, [](WriterObject& object) { object.writer.checkpoint(); });
}

slabio_status slabio_writer_save(slabio_writer* writer) {
    return with(writer, [](WriterObject& object) { object.writer.save(); });
}

slabio_status slabio_writer_progress(slabio_writer* writer) {
    return with(writer, [](WriterObject& object) { object.writer.progress(); });
}

slabio_status slabio_writer_steps(const slabio_writer* writer, size_t* steps) {
    return with(writer,
                [&](const WriterObject& object) { required(steps, "steps") = object.writer.steps(); });
}

slabio_status slabio_writer_found(const slabio_writer* writer, int* found) {
    return with(writer, [&](const WriterObject& object) {
        required(found, "found") = static_cast<int>(object.writer.found());
    });
}

slabio_status slabio_writer_missing(const slabio_writer* writer, const char* variable, const slabio_box* box,
                                    slabio_box** list, size_t* count) {
    return with(writer, [&](const WriterObject& object) {
        const AnyVariable own = variable_in(object, variable);
        give_boxes(list, count,
                   box != nullptr ? object.writer.missing(own, box_from(*box)) : object.writer.missing(own));
    });
}

slabio_status slabio_writer_chunks(const slabio_writer* writer, const char* variable, slabio_shape* chunks) {
    return with(writer, [&](const WriterObject& object) {
        required(chunks, "chunks") = shape_for_c(object.writer.chunks(variable_in(object, variable)));
    });
}

slabio_status slabio_writer_close(slabio_writer* writer, slabio_close_report* report) {
    if (report != nullptr) {
        *report = {};
    }
    const slabio_status status = with(writer, [&](WriterObject& object) {
        const CloseReport own = object.writer.close();
        if (report != nullptr) {
            report->complete = own.complete;
            report->overlap_count = own.overlap_count;
            give_list(&report->overlaps, &report->listed, own.overlaps, overlap_for_c);
        }
    });
    free_handle(writer);
    return status;
}
