#include <slabio/reduce.hpp>

#include "combine/reduction.hpp"
#include "comm/mpi_call.hpp"
#include "comm/twin.hpp"
#include "support/fail.hpp"

namespace slabio {

void allreduce(MPI_Comm comm, const AnyView& input, const AnyView& output, const AnyOperation& op) {
    detail::at("allreduce",
               [&] { detail::reduce_views(detail::twin_of(comm), input, output, op, std::nullopt); });
}

void reduce(MPI_Comm comm, const AnyView& input, const AnyView& output, const AnyOperation& op, int root) {
    detail::at("reduce", [&] { detail::reduce_views(detail::twin_of(comm), input, output, op, root); });
}

void reduce_local(const AnyView& left, const AnyView& right, const AnyOperation& op) {
    using namespace detail;
    at("reduce_local", [&] {
        if (op.builtin) {
            check_usable(MPI_COMM_SELF);
        }
        const Input from = Input::of(left, "the left operand");
        const Memory& to = output_for(left, right, "the right operand");
        if (to.bytes > 0 && place_of_byte(to, 0) == place_of_byte(from.memory, 0)) {
            fail(ErrorCode::invalid_argument, "the two operands start at the same element");
        }
        Gpus gpus;
        combine_all(Combiner(op, left.type(), to.bytes, gpus), from, to);
    });
}

}  // namespace slabio
