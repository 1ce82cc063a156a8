#include <cmath>

#include "random/chance.hpp"
#include "random/program.hpp"

namespace slabio::test {
namespace {

/// Of about `cells`, from a cube to a thin sheet.
Shape draw_shape(Chance& chance, std::size_t dimensions, std::size_t cells) {
    std::vector<std::size_t> edges;
    for (std::size_t left = dimensions; left > 1; --left) {
        const auto even = static_cast<std::size_t>(std::pow(cells + 1, 1.0 / static_cast<double>(left)));
        const std::size_t edge = std::max<std::size_t>(1, even / chance.size_up_to(16));
        edges.push_back(chance.one_in(2) ? std::bit_floor(edge) : edge);
        cells = std::max<std::size_t>(1, cells / edges.back());
    }
    if (dimensions > 0) {
        edges.push_back(cells);
    }
    if (chance.one_in(3)) {
        chance.shuffle(edges);
    }
    return edges;
}

/// Up to 2 MiB each, and not so small that there are many thousands.
Shape draw_chunks(Chance& chance, const Field& field, std::size_t rows) {
    Growth typical;
    typical.lengths.fill(rows);
    const Shape shape = typical.shape_of(field);
    const std::size_t wanted =
        std::min(shape.cells() / chance.size_up_to(512), (std::size_t{2} << 20U) / size_of(field.type));
    Shape chunks = shape;
    while (chunks.cells() > std::max<std::size_t>(wanted, 1)) {
        std::size_t d = chance.between(0, shape.size() - 1);
        if (chance.one_in(2)) {
            d = static_cast<std::size_t>(std::ranges::max_element(chunks) - chunks.begin());
        }
        chunks[d] = (chunks[d] + 1) / 2;
    }
    return chunks;
}

Field draw_field(Chance& chance, bool is_cdf5, bool is_large) {
    Field field;
    field.type = chance.one_of({Type::int16, Type::int64, Type::float32, Type::float32, Type::float64,
                                Type::complex64, is_large ? Type::float64 : Type::int8});
    field.axis = chance.one_of({fixed_axis, fixed_axis, step_axis, step_axis, row_axis, other_row_axis});
    if ((is_cdf5 || is_large) && field.axis >= row_axis && (is_cdf5 || chance.one_in(2))) {
        field.axis = fixed_axis;
    }
    std::size_t cells =
        is_large ? chance.one_of<std::size_t>({1U << 19U, 700'000, 1U << 20U, 1'500'000, 1U << 21U})
                 : chance.size_up_to(1U << 18U);
    auto dimensions = chance.one_of<std::size_t>({1, 2, 2, 2, 3, 4});
    if (!is_large && chance.one_in(6)) {
        dimensions = 0;
    }
    if (field.axis >= row_axis) {
        dimensions /= 2;
        cells = is_large ? 32 : chance.size_up_to(8);
    }
    field.inner = draw_shape(chance, dimensions, field.axis == step_axis ? cells / 4 + 1 : cells);
    field.masked = chance.one_in(4);
    field.has_fill = field.masked || chance.one_in(2);
    field.packed = field.type == Type::int16 && chance.one_in(2);
    if (!is_cdf5 && (field.axis != fixed_axis || dimensions > 0)) {
        field.codec = chance.one_of({Codec::none, Codec::none, Codec::none, Codec::none, Codec::deflate,
                                     Codec::deflate, Codec::zstd});
        if (chance.one_in(2)) {
            field.chunks =
                draw_chunks(chance, field, field.axis == step_axis ? chance.between(1, 3) : 30'000);
        }
    }
    return field;
}

}  // namespace

Design draw_design(std::size_t seed, bool is_cdf5) {
    Chance chance(seed);
    Design design{seed, is_cdf5};
    const std::size_t count = chance.between(1, 6);
    design.first_fields = chance.between(1, count);
    const std::size_t large = chance.between(0, design.first_fields) % count;
    for (std::size_t i = 0; i < count; ++i) {
        design.fields.push_back(draw_field(chance, is_cdf5, i == large));
        design.fields.back().name = "v" + std::to_string(i);
    }
    return design;
}

}  // namespace slabio::test
