#include "bindings/c/convert.hpp"

namespace slabio::detail {
namespace {

using ViewObject = Behind<slabio_view>;

/// `AnyView::strided` for any number of dimensions: Fortran has up to 15.
// NOLINTNEXTLINE(misc-no-recursion): once for each dimension beyond eight
AnyView strided_view(Type type, const std::byte* first, std::span<const std::size_t> lengths,
                     std::span<const std::ptrdiff_t> strides) {
    if (lengths.size() > max_dimensions) {
        std::vector<AnyView> parts;
        for (std::ptrdiff_t i = 0; i < static_cast<std::ptrdiff_t>(lengths[0]); ++i) {
            parts.push_back(strided_view(type, first == nullptr ? first : first + i * strides[0],
                                         lengths.subspan(1), strides.subspan(1)));
        }
        return AnyView::joined(type, parts);
    }
    Shape shape;
    Strides steps;
    for (std::size_t d = 0; d < lengths.size(); ++d) {
        shape.push_back(lengths[d]);
        steps.push_back(strides[d]);
    }
    return AnyView::strided(type, first, shape, steps, 1, true);
}

}  // namespace
}  // namespace slabio::detail

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_view_contiguous(slabio_type type, const void* values, size_t count, slabio_view** view) {
    return created(view, [&] { return ViewObject{AnyView(type_from(type), values, count, true)}; });
}

slabio_status slabio_view_strided(slabio_type type, const void* first, int dimensions, const size_t* lengths,
                                  const ptrdiff_t* strides, slabio_view** view) {
    return created(view, [&] {
        const std::size_t count =
            length_from(static_cast<std::size_t>(dimensions), "the number of dimensions");
        for (const std::size_t length : required_array(lengths, count, "lengths")) {
            length_from(length, "a view's length");
        }
        return ViewObject{strided_view(type_from(type), static_cast<const std::byte*>(first),
                                       {lengths, count}, required_array(strides, count, "strides"))};
    });
}

slabio_status slabio_view_segments(slabio_type type, slabio_view* const* parts, size_t count,
                                   slabio_view** view) {
    return created(view, [&] {
        std::vector<AnyView> views;
        for (const slabio_view* part : required_array(parts, count, "parts")) {
            views.push_back(behind(part).view);
        }
        return ViewObject{AnyView::joined(type_from(type), views)};
    });
}

slabio_status slabio_view_datatype(slabio_type type, const void* values, size_t count, MPI_Datatype datatype,
                                   slabio_view** view) {
    return created(view, [&] {
        return ViewObject{AnyView::of_datatype(type_from(type), values, count, datatype, true)};
    });
}

slabio_status slabio_view_on_device(slabio_view* view, void* stream) {
    return guarded([&] {
        AnyView& own = behind(view).view;
        own = AnyView::on_device(own, stream);
    });
}

slabio_status slabio_view_of_truths(slabio_view* view) {
    return guarded([&] {
        AnyView& own = behind(view).view;
        own = AnyView::of_truths(own);
    });
}

void slabio_view_free(slabio_view* view) {
    free_handle(view);
}

slabio_status slabio_map_create(slabio_order order, const int64_t* indices, size_t count, slabio_map** map) {
    return created(map, [&] {
        const auto given = required_array(indices, count, "indices");
        const Speaking speaking(notation_from(order));
        std::vector<std::size_t> own(count);
        std::ranges::transform(given, own.begin(), index_from);
        return Behind<slabio_map>{IndexMap(own)};
    });
}

slabio_status slabio_map_create_runs(slabio_order order, const int64_t* starts, const size_t* lengths,
                                     size_t count, slabio_map** map) {
    return created(map, [&] {
        required_array(lengths, count, "lengths");
        required_array(starts, count, "starts");
        const Speaking speaking(notation_from(order));
        std::vector<Run> runs(count);
        for (std::size_t i = 0; i < count; ++i) {
            runs[i] = {index_from(static_cast<std::size_t>(starts[i])),
                       length_from(lengths[i], "the length of a run")};
        }
        return Behind<slabio_map>{IndexMap(runs)};
    });
}

void slabio_map_free(slabio_map* map) {
    free_handle(map);
}

slabio_status slabio_batch_create(slabio_batch** batch) {
    return created(batch, [] { return Behind<slabio_batch>{}; });
}

slabio_status slabio_batch_add(slabio_batch* batch, const char* variable, const slabio_selection* selection,
                               const slabio_view* view) {
    return guarded([&] {
        behind(batch).items.push_back(
            {required_text(variable, "variable"), given_selection(selection), behind(view).view});
    });
}

slabio_status slabio_batch_fill_missing(slabio_batch* batch, bool fills) {
    return guarded([&] {
        for (auto& item : behind(batch).items) {
            item.selection.given.fill_missing = fills;
        }
    });
}

slabio_status slabio_batch_clear(slabio_batch* batch) {
    return guarded([&] { behind(batch).items.clear(); });
}

void slabio_batch_free(slabio_batch* batch) {
    free_handle(batch);
}
