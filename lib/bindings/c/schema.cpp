// Building a schema from C.
#include "bindings/c/convert.hpp"
#include "schema/names.hpp"

namespace slabio::detail {
namespace {

using SchemaObject = Behind<slabio_schema>;

Compression compression_from(const slabio_variable_options& given) {
    Compression own;
    if (const int codec = enum_from(given.codec, SLABIO_CODEC_ZSTD, "codec"); codec != 0) {
        own.codec = static_cast<Codec>(codec - 1);
    }
    if (given.level != 0) {
        own.level = length_from(given.level, "the level");
    }
    if (const int shuffle = enum_from(given.shuffle, SLABIO_SHUFFLE_ON, "choice for shuffle"); shuffle != 0) {
        own.shuffle = shuffle == SLABIO_SHUFFLE_ON;
    }
    if (const auto bits = number_from(given.significant_bits)) {
        own.significant_bits = to_double(*bits) >= 0 && to_double(*bits) < INT32_MAX
                                   ? static_cast<std::size_t>(to_double(*bits))
                                   : SIZE_MAX;
    }
    return own;
}

VariableOptions variable_options_from(const slabio_variable_options* given) {
    if (given == nullptr) {
        return {};
    }
    VariableOptions options{
        .block = shape_from(given->block, "the block hint"),
        .chunks = enum_from(given->chunk_rule, ChunkRule::matrix_over_k, "chunk rule"),
        .triangle = spoken_triangle(enum_from(given->triangle, Triangle::upper, "triangle")),
        .transitions = {length_from(given->conduction_bands, "the number of conduction bands"),
                        length_from(given->valence_bands, "the number of valence bands"),
                        shape_from(given->k_grid, "the k-grid")},
        .masked = given->masked,
        .compression = compression_from(*given),
        .fill = enum_from(given->fill, Fill::first, "way to fill")};
    const std::array sizes{given->chunk_rule != 0, given->chunk_edge != 0, given->chunks.dimensions != 0};
    if (std::ranges::count(sizes, true) > 1) {
        fail(ErrorCode::invalid_argument, "give only one of a chunk rule, a chunk edge and a chunk shape");
    }
    options.chunks.shape = shape_from(given->chunks, "the chunk shape");
    if (given->chunk_edge != 0) {
        options.chunks.edge = length_from(given->chunk_edge, "the chunk edge");
    }
    if (const auto fill = number_from(given->fill_value)) {
        options.fill_value = std::visit([](auto number) { return AttributeValue(number); }, *fill);
    }
    return options;
}

std::vector<Dimension> dimensions_from(const Schema& schema, int count, const char* const* names) {
    std::vector<Dimension> dimensions;
    const std::size_t size = length_from(static_cast<std::size_t>(count), "the number of dimensions");
    for (const char* name : required_array(names, size, "dimension_names")) {
        const Dimension* dimension = schema.find_dimension(required_text(name, "dimension_names"));
        if (dimension == nullptr) {
            fail(ErrorCode::invalid_argument, "{} is not in this schema", dimension_title(name));
        }
        dimensions.insert(Speaking::fortran() ? dimensions.begin() : dimensions.end(), *dimension);
    }
    return dimensions;
}

template <class Make>
slabio_status set_attribute_from_c(slabio_schema* handle, const char* owner, const char* name,
                                   Make make_value) {
    return with(handle, [&](SchemaObject& object) {
        Schema& schema = object.schema;
        attributes_of(schema, owner);
        if (const VariableDefinition* variable = schema.find_variable(optional_text(owner))) {
            schema.attribute(*variable, required_text(name, "name"), make_value());
        } else {
            schema.attribute(Group{optional_text(owner)}, required_text(name, "name"), make_value());
        }
    });
}

}  // namespace
}  // namespace slabio::detail

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_schema_create(slabio_order order, slabio_schema** schema) {
    return created(schema, [&] { return SchemaObject{notation_from(order)}; });
}

void slabio_schema_free(slabio_schema* schema) {
    free_handle(schema);
}

slabio_status slabio_schema_dimension(slabio_schema* schema, const char* name, size_t length) {
    return with(schema, [&](SchemaObject& object) {
        const std::string own = required_text(name, "name");
        object.schema.dimension(own, length_from(length, "the length of " + dimension_title(own)));
    });
}

slabio_status slabio_schema_unlimited_dimension(slabio_schema* schema, const char* name) {
    return with(schema, [&](SchemaObject& object) {
        object.schema.unlimited_dimension(required_text(name, "name"));
    });
}

slabio_status slabio_schema_growing_dimension(slabio_schema* schema, const char* name) {
    return with(schema,
                [&](SchemaObject& object) { object.schema.growing_dimension(required_text(name, "name")); });
}

slabio_status slabio_schema_set_steps(slabio_schema* schema, const char* dimension, size_t steps) {
    return with(schema, [&](SchemaObject& object) {
        object.schema.set_steps(required_text(dimension, "dimension"),
                                length_from(steps, "the number of steps"));
    });
}

slabio_status slabio_schema_group(slabio_schema* schema, const char* name) {
    return with(schema, [&](SchemaObject& object) { object.schema.group(required_text(name, "name")); });
}

slabio_status slabio_schema_variable(slabio_schema* schema, const char* name, slabio_type type,
                                     int dimensions, const char* const* dimension_names,
                                     const slabio_variable_options* options) {
    return with(schema, [&](SchemaObject& object) {
        const std::string own = required_text(name, "name");
        const auto [own_type, own_dimensions, own_options] = at(variable_title(own), [&] {
            return std::tuple(type_from(type), dimensions_from(object.schema, dimensions, dimension_names),
                              variable_options_from(options));
        });
        object.schema.variable(own, own_type, own_dimensions, own_options);
    });
}

slabio_status slabio_schema_attribute(slabio_schema* schema, const char* owner, const char* name,
                                      slabio_type type, const void* values, size_t count) {
    return set_attribute_from_c(schema, owner, name, [&] { return numbers_from(type, values, count); });
}

slabio_status slabio_schema_text_attribute(slabio_schema* schema, const char* owner, const char* name,
                                           const char* text) {
    return set_attribute_from_c(schema, owner, name, [&] { return AttributeValue(&required(text, "text")); });
}

slabio_status slabio_schema_strings_attribute(slabio_schema* schema, const char* owner, const char* name,
                                              const char* const* strings, size_t count) {
    return set_attribute_from_c(schema, owner, name, [&] { return strings_from(strings, count); });
}

slabio_status slabio_schema_attribute_form(slabio_schema* schema, const char* owner, const char* name,
                                           bool is_array, bool has_fixed_length) {
    return set_attribute_from_c(schema, owner, name, [&] {
        const AttributeValue old = attribute_in(behind(schema).schema, owner, name).value;
        const AttributeValue value = is_array ? old.as_array() : old;
        return has_fixed_length ? value.as_fixed_length() : value;
    });
}

slabio_status slabio_choose_chunks(slabio_order order, const slabio_shape* shape, slabio_type type,
                                   const slabio_variable_options* options, bool stepped, bool compressed,
                                   slabio_shape* chunks, const char** reason) {
    return guarded([&] {
        const Speaking speaking(notation_from(order));
        const VariableOptions own = variable_options_from(options);
        const Chunking chunking =
            choose_chunks(shape_from(required(shape, "shape"), "the shape"), type_from(type),
                          {own.chunks, own.block, own.transitions, stepped, compressed});
        required(chunks, "chunks") = shape_for_c(chunking.chunks);
        if (reason != nullptr) {
            *reason = given_text(chunking.reason);
        }
    });
}
