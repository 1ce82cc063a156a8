#include "writer/blueprint.hpp"

#include <algorithm>

#include "exchange/decisions.hpp"
#include "schema/names.hpp"
#include "support/fail.hpp"

namespace slabio::detail {
namespace {

/// A setting covers many variables, so it is passed over for those that it cannot be meant for. A named rule
/// that no variable has the numbers for is left to fail.
bool is_meant_for(const ChunkSize& size, const VariableDefinition& variable, const Schema& schema) {
    const auto has_numbers = [](const VariableDefinition& each) {
        return !each.chunking.transitions.k_grid.empty();
    };
    const std::size_t dimensions = variable.shape.size();
    const std::size_t in_a_step = dimensions - (variable.has_steps() ? 1 : 0);
    if (size.rule != ChunkRule::automatic && size.rule != ChunkRule::contiguous) {
        return in_a_step == 2 &&
               (has_numbers(variable) ||
                std::none_of(schema.variables().begin(), schema.variables().end(), has_numbers));
    }
    return size != ChunkSize() &&
           (size.shape.empty() || size.shape.size() == dimensions || size.shape.size() == in_a_step);
}

/// Only a chunked dataset can grow, so the copy of one that can has chunks: the original's.
Shape chunks_to_grow_in(const VariableDefinition& variable, const Contents& original) {
    if (!original.extendible.contains(variable.name) || !original.chunks.contains(variable.name)) {
        return {};
    }
    Shape chunks = original.chunks.at(variable.name);
    for (std::size_t d = 0; d < chunks.size(); ++d) {
        chunks[d] = std::clamp<std::size_t>(variable.shape[d], 1, chunks[d]);
    }
    return chunks;
}

}  // namespace

void check_has_filters(const AnyVariable& variable, const Filters& filters) {
    at(fmt::format("cannot compress \"{}\"", variable.name), [&] { check_available(filters); });
}

void check_can_compress(const AnyVariable& variable, const Shape& chunks, const Filters& filters,
                        std::optional<std::size_t> buffer_bytes) {
    check_has_filters(variable, filters);
    const std::size_t bytes = filters.empty() ? 0 : chunks.cells() * size_of(variable.type);
    if (const std::size_t limit = compressed_chunk_limit(SIZE_MAX); bytes > limit) {
        fail(ErrorCode::unsupported,
             "cannot compress \"{}\": its chunks of {} take {} bytes, and the limit is {}", variable.name,
             to_string(chunks), bytes, limit);
    }
    if (const std::size_t limit = compressed_chunk_limit(buffer_bytes.value_or(SIZE_MAX)); bytes > limit) {
        fail(ErrorCode::unsupported,
             "cannot compress \"{}\": its chunks of {} take {} bytes, and write.buffer leaves memory for {}; "
             "use smaller chunks or a larger buffer",
             variable.name, to_string(chunks), bytes, limit);
    }
}

Blueprint blueprint_of(const Schema& schema, Format format, const Settings& settings,
                       const Original* original, Writers writers) {
    return blueprint_of(schema, parts_of(schema), format, settings, original, writers);
}

Blueprint blueprint_of(const Schema& schema, const SchemaParts& parts, Format exact_format,
                       const Settings& settings, const Original* original, Writers writers) {
    const Format format = family_of(exact_format);
    Blueprint blueprint{schema,
                        {},
                        {},
                        {},
                        original != nullptr && keeps_form(original->format, format) ? original : nullptr,
                        parts,
                        format != Format::hdf5 || settings.file.dimension_scales,
                        settings.file.header_room};
    blueprint.masks_of = original != nullptr ? &original->contents : nullptr;
    blueprint.fill = settings.file.fill;
    blueprint.exact_format = exact_format;
    blueprint.allocates_early = settings.file.early_allocation;
    for (const VariableDefinition& variable : parts.variables) {
        const Settings own = settings_for(settings, variable);
        ChunkHints hints = variable.chunking;
        if (is_meant_for(own.chunking.size, variable, schema)) {
            hints.size = own.chunking.size;
        }
        // Chunks that are one small block wide would each get a request at every checkpoint.
        if (!writers.are_coherent && hints.block.size() == 2 &&
            hints.block.cells() * size_of(variable.type) < 256 * kibibyte) {
            hints.block = {};
        }
        if (hints.growing && hints.block.empty()) {  // A large job has many rows.
            const std::size_t row_bytes = without_first(variable.shape).cells() * size_of(variable.type);
            hints.block = with_first(divide_up(writers.ranks * kibibyte, std::max<std::size_t>(row_bytes, 1)),
                                     without_first(variable.shape));
        }
        hints.compressed = own.compression.codec != Codec::none;
        if (hints.compressed && format == Format::cdf5) {
            fail(ErrorCode::unsupported,
                 R"({} cannot compress "{}"; use NetCDF-4 or HDF5, or set compression.codec to "none")",
                 title_of(exact_format), variable.name);
        }
        Shape chunks = at(variable_title(variable.name), [&] {
            level_of(own.compression);
            return choose_chunks(variable.shape, variable.type, hints).chunks;
        });
        // A scalar or an empty array has no chunks to compress.
        blueprint.compression.push_back(chunks.empty() ? CompressionSettings() : own.compression);
        if (chunks.empty() && blueprint.original != nullptr) {
            chunks = chunks_to_grow_in(variable, original->contents);
        }
        blueprint.chunks.push_back(format == Format::cdf5 ? Shape() : chunks);
        check_can_compress(variable, chunks, filters_for(blueprint.compression.back()),
                           settings.write.buffer);
    }
    return blueprint;
}

}  // namespace slabio::detail
