#include "bindings/c/convert.hpp"
#include "comm/twin.hpp"

namespace slabio::detail {
namespace {

using WindowObject = Behind<slabio_window>;

slabio_neighbour neighbour_for_c(const std::optional<Neighbour>& neighbour) {
    return neighbour ? slabio_neighbour{neighbour->neighbourhood(), neighbour->index(), neighbour->rank()}
                     : slabio_neighbour{0, 0, MPI_PROC_NULL};
}

Neighbour neighbour_from(const WindowObject& object, const slabio_neighbour& given) {
    const std::vector<Neighbour>& all = object.neighbourhood.all();
    if (given.index >= all.size() || all[given.index].neighbourhood() != given.neighbourhood ||
        all[given.index].rank() != given.rank) {
        fail(ErrorCode::invalid_argument, "window: the target is not of this window's neighbourhood");
    }
    return all[given.index];
}

/// Collective. `convert` throws on every rank if it does on any.
template <class Convert, class Make>
slabio_status neighbourhood_made(MPI_Comm comm, slabio_neighbourhood** result, Convert convert, Make make) {
    return guarded([&] {
        at("neighbourhood", [&] {
            twin_of(comm).all_or_none([&] {
                required(result, "neighbourhood") = nullptr;
                convert();
            });
        });
        *result = handle_for<slabio_neighbourhood>({make()});
    });
}

/// Collective. Without `memory`, the window has its own of `type`.
slabio_status window_made(const slabio_neighbourhood* handle, slabio_order order, slabio_type type,
                          std::optional<const slabio_view*> memory, const slabio_shape* shape,
                          slabio_window** result) {
    return guarded([&] {
        Notation notation = Notation::c;
        Type own_type{};
        Shape own_shape;
        std::optional<AnyView> view;
        const auto fault = fault_of([&] {
            required(result, "window") = nullptr;
            const Speaking speaking(notation = notation_from(order));
            view = memory ? std::optional(behind(*memory).view) : std::nullopt;
            own_type = view ? view->type() : type_from(type);
            own_shape = shape_from(required(shape, "shape"), "the shape");
        });
        const Neighbourhood& neighbourhood = behind(handle).neighbourhood;
        const Speaking speaking(notation);
        if (fault) {
            Refusal::window(neighbourhood, *fault);
        }
        *result = handle_for<slabio_window>(
            {notation, neighbourhood, AnyWindow(neighbourhood, own_type, own_shape, view)});
    });
}

/// The body of a put, an accumulate or a get.
template <class Call>
slabio_status transferred(slabio_window* window, const slabio_neighbour& given, const slabio_box* box,
                          const slabio_view* view, Call call) {
    return with(window, [&](WindowObject& object) {
        const Neighbour neighbour = neighbour_from(object, given);
        call(object.window, neighbour,
             box != nullptr ? box_from(*box) : whole(object.window.shape(neighbour)), behind(view).view);
    });
}

}  // namespace
}  // namespace slabio::detail

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_neighbourhood_create(MPI_Comm comm, const int* ranks, size_t count,
                                          slabio_neighbourhood** neighbourhood) {
    std::vector<int> own;
    const auto convert = [&] {
        std::ranges::copy(required_array(ranks, count, "ranks"), std::back_inserter(own));
    };
    return neighbourhood_made(comm, neighbourhood, convert, [&] { return Neighbourhood(comm, own); });
}

slabio_status slabio_neighbourhood_of_topology(MPI_Comm comm, bool diagonals,
                                               slabio_neighbourhood** neighbourhood) {
    return neighbourhood_made(
        comm, neighbourhood, [] {},
        [&] { return diagonals ? Neighbourhood::with_diagonals(comm) : Neighbourhood(comm); });
}

slabio_status slabio_neighbourhood_all(const slabio_neighbourhood* neighbourhood, slabio_neighbour** list,
                                       size_t* count) {
    return guarded([&] {
        give_list(list, count, behind(neighbourhood).neighbourhood,
                  [](const Neighbour& each, ListStore&) { return neighbour_for_c(each); });
    });
}

slabio_status slabio_neighbourhood_of_rank(const slabio_neighbourhood* neighbourhood, int rank,
                                           slabio_neighbour* neighbour) {
    return guarded([&] {
        required(neighbour, "neighbour") = neighbour_for_c({});
        *neighbour = neighbour_for_c(behind(neighbourhood).neighbourhood.of_rank(rank));
    });
}

slabio_status slabio_neighbourhood_towards(const slabio_neighbourhood* neighbourhood, const int* offsets,
                                           size_t count, slabio_neighbour* neighbour) {
    return guarded([&] {
        required(neighbour, "neighbour") = neighbour_for_c({});
        const auto own = required_array(offsets, count, "offsets");
        *neighbour = neighbour_for_c(behind(neighbourhood).neighbourhood.towards({own.begin(), own.end()}));
    });
}

void slabio_neighbourhood_free(slabio_neighbourhood* neighbourhood) {
    free_handle(neighbourhood);
}

slabio_status slabio_window_allocate(const slabio_neighbourhood* neighbourhood, slabio_order order,
                                     slabio_type type, const slabio_shape* shape, slabio_window** window) {
    return window_made(neighbourhood, order, type, std::nullopt, shape, window);
}

slabio_status slabio_window_create(const slabio_neighbourhood* neighbourhood, slabio_order order,
                                   const slabio_view* memory, const slabio_shape* shape,
                                   slabio_window** window) {
    return window_made(neighbourhood, order, {}, memory, shape, window);
}

slabio_status slabio_window_data(const slabio_window* window, void** cells) {
    return with(window, [&](const WindowObject& object) { required(cells, "cells") = object.window.data(); });
}

slabio_status slabio_window_shape(const slabio_window* window, slabio_neighbour neighbour,
                                  slabio_shape* shape) {
    return with(window, [&](const WindowObject& object) {
        required(shape, "shape") = shape_for_c(object.window.shape(neighbour_from(object, neighbour)));
    });
}

slabio_status slabio_window_put(slabio_window* window, slabio_neighbour neighbour, const slabio_box* box,
                                const slabio_view* view) {
    return transferred(window, neighbour, box, view, std::mem_fn(&AnyWindow::put));
}

slabio_status slabio_window_accumulate(slabio_window* window, slabio_neighbour neighbour,
                                       const slabio_box* box, const slabio_view* view, slabio_builtin op) {
    return transferred(window, neighbour, box, view, [&](AnyWindow& own, const auto&... arguments) {
        own.accumulate(arguments..., builtin_from(op));
    });
}

slabio_status slabio_window_put_deferred(slabio_window* window, slabio_neighbour neighbour,
                                         const slabio_box* box, const slabio_view* view) {
    return transferred(window, neighbour, box, view, std::mem_fn(&AnyWindow::put_deferred));
}

slabio_status slabio_window_accumulate_deferred(slabio_window* window, slabio_neighbour neighbour,
                                                const slabio_box* box, const slabio_view* view,
                                                slabio_builtin op) {
    return transferred(window, neighbour, box, view, [&](AnyWindow& own, const auto&... arguments) {
        own.accumulate_deferred(arguments..., builtin_from(op));
    });
}

slabio_status slabio_window_get(slabio_window* window, slabio_neighbour neighbour, const slabio_box* box,
                                const slabio_view* view) {
    return transferred(window, neighbour, box, view, std::mem_fn(&AnyWindow::get));
}

slabio_status slabio_window_fence(slabio_window* window) {
    return with(window, [](WindowObject& object) { object.window.fence(); });
}

slabio_status slabio_window_close(slabio_window* window) {
    const slabio_status status = with(window, [](WindowObject& object) { object.window.close(); });
    free_handle(window);
    return status;
}
