#include "bindings/c/convert.hpp"
#include "combine/reduction.hpp"
#include "comm/twin.hpp"

namespace slabio::detail {
namespace {

void reduce_for_c(MPI_Comm comm, const slabio_view* input, const slabio_view* output,
                  const slabio_operation* op, std::optional<int> root) {
    AnyView from({}, nullptr, 0);
    AnyView to = from;
    AnyOperation operation = Builtin::sum;
    const auto fault = fault_of([&] {
        from = behind(input).view;
        to = output != nullptr ? behind(output).view : from;
        operation = operation_from(op, from.type());
    });
    at(root ? "reduce" : "allreduce",
       [&] { reduce_views(twin_of(comm), from, to, operation, root, fault ? &*fault : nullptr); });
}

}  // namespace
}  // namespace slabio::detail

using namespace slabio;
using namespace slabio::detail;

slabio_status slabio_allreduce(MPI_Comm comm, const slabio_view* input, const slabio_view* output,
                               const slabio_operation* op) {
    return guarded([&] { reduce_for_c(comm, input, output, op, std::nullopt); });
}

slabio_status slabio_reduce(MPI_Comm comm, const slabio_view* input, const slabio_view* output,
                            const slabio_operation* op, int root) {
    return guarded([&] { reduce_for_c(comm, input, output, op, root); });
}

slabio_status slabio_reduce_local(const slabio_view* left, const slabio_view* right,
                                  const slabio_operation* op) {
    return guarded([&] {
        const AnyView& from = behind(left).view;
        const AnyView& to = behind(right).view;
        const AnyOperation operation = operation_from(op, from.type());
        reduce_local(from, to, operation);
    });
}
