// How an open file grows, from C.
#include "bindings/c/convert.hpp"
#include "writer/lookup.hpp"

namespace slabio::detail {
namespace {

template <class Make>
slabio_status set_attribute_in_file(slabio_writer* handle, const char* owner, const char* name,
                                    Make make_value) {
    return with(handle, [&](Behind<slabio_writer>& object) {
        std::optional<AttributeValue> value;
        if (const auto fault = fault_of([&] {
                required(name, "name");
                value = make_value();
            })) {
            Refusal::define(object.writer, *fault);
        }
        const auto found = Lookup::find(object.writer, optional_text(owner));
        found ? object.writer.attribute(found->variable, name, value.value())
              : object.writer.attribute(Group{optional_text(owner)}, name, value.value());
    });
}

}  // namespace
}  // namespace slabio::detail

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_writer_define(slabio_writer* writer, const slabio_schema* schema) {
    return with(writer, [&](auto& object) {
        if (const auto fault = fault_of([&] { behind(schema); })) {
            Refusal::define(object.writer, *fault);
        }
        object.writer.define(behind(schema).schema);
    });
}

slabio_status slabio_writer_attribute(slabio_writer* writer, const char* owner, const char* name,
                                      slabio_type type, const void* values, size_t count) {
    return set_attribute_in_file(writer, owner, name, [&] { return numbers_from(type, values, count); });
}

slabio_status slabio_writer_text_attribute(slabio_writer* writer, const char* owner, const char* name,
                                           const char* text) {
    return set_attribute_in_file(writer, owner, name,
                                 [&] { return AttributeValue(&required(text, "text")); });
}

slabio_status slabio_writer_strings_attribute(slabio_writer* writer, const char* owner, const char* name,
                                              const char* const* strings, size_t count) {
    return set_attribute_in_file(writer, owner, name, [&] { return strings_from(strings, count); });
}

slabio_status slabio_writer_put_strings(slabio_writer* writer, const char* variable,
                                        const char* const* dimensions, size_t dimension_count,
                                        const char* const* strings, size_t count, const size_t* first) {
    return with(writer, [&](auto& object) {
        StringVariable own;
        std::vector<std::string> values;
        if (const auto fault = fault_of([&] {
                own = {required_text(variable, "variable"),
                       strings_from(dimensions, dimension_count).strings()};
                values = strings_from(strings, count).strings();
            })) {
            Refusal::put_strings(object.writer, *fault);
        }
        if (Speaking::fortran()) {
            std::ranges::reverse(own.dimensions);
        }
        object.writer.put_strings(own, values, step_from(first).value_or(0));
    });
}

slabio_status slabio_writer_schema(const slabio_writer* writer, slabio_schema** schema) {
    return created(schema, [&] {
        return Behind<slabio_schema>{behind(writer).notation, behind(writer).writer.schema()};
    });
}

slabio_status slabio_writer_append(slabio_writer* writer, const char* dimension, size_t mine, size_t* first) {
    return with(writer, [&](auto& object) {
        if (const auto fault = fault_of([&] {
                required(dimension, "dimension");
                required(first, "first");
            })) {
            Refusal::append(object.writer, *fault);
        }
        *first = index_for_c(object.writer.append({dimension}, mine));
    });
}

slabio_status slabio_writer_length(const slabio_writer* writer, const char* dimension, size_t* length) {
    return with(writer, [&](const auto& object) {
        required(length, "length") = object.writer.length({required_text(dimension, "dimension")});
    });
}
