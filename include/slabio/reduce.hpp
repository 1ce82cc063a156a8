// Reductions of views and contiguous ranges. Element i of the result is rank 0's ∘ rank 1's ∘ …, and is the
// same on all ranks that get it. Each rank may have its own layouts, and takes 1 MiB of extra memory at most.
//
// An input and its output are the same elements in the same order, or share none. An input may be in device
// memory. If an argument is bad on any rank, or the ranks differ in the number or type of the elements, the
// built-in operation or the root, every rank throws and nothing has changed. If the operation throws on any
// rank, every rank throws too, and the output is partly done.
#pragma once

#include <mpi.h>

#include <slabio/operation.hpp>
#include <slabio/view.hpp>

namespace slabio {

// For types that are known only at run time.
void allreduce(MPI_Comm comm, const AnyView& input, const AnyView& output, const AnyOperation& op);
void reduce(MPI_Comm comm, const AnyView& input, const AnyView& output, const AnyOperation& op, int root = 0);
void reduce_local(const AnyView& left, const AnyView& right, const AnyOperation& op);

/// Collective. Every rank's `output` gets the result.
template <class Input, SequenceOf<detail::ValueOf<Input>> Output, OperationOn<detail::ValueOf<Input>> Op>
void allreduce(MPI_Comm comm, const Input& input, Output&& output, Op&& op) {
    allreduce(comm, detail::view_of(input), detail::writable_view_of(output),
              detail::operation_on<detail::ValueOf<Input>>(op));
}

/// Collective. In place.
template <class Values, OperationOn<detail::ValueOf<Values>> Op>
void allreduce(MPI_Comm comm, Values&& values, Op&& op) {
    allreduce(comm, values, values, op);
}

/// Collective. The root's `output` gets the result. The others' is not looked at, and may be empty.
template <class Input, SequenceOf<detail::ValueOf<Input>> Output, OperationOn<detail::ValueOf<Input>> Op>
void reduce(MPI_Comm comm, const Input& input, Output&& output, Op&& op, int root = 0) {
    reduce(comm, detail::view_of(input), detail::writable_view_of(output),
           detail::operation_on<detail::ValueOf<Input>>(op), root);
}

/// Collective. In place on the root; the others' values stay as they are.
template <class Values, OperationOn<detail::ValueOf<Values>> Op>
void reduce(MPI_Comm comm, Values&& values, Op&& op, int root = 0) {
    reduce(comm, values, values, op, root);
}

/// Sets each element on the right to `left ∘ right`, on this rank alone. The two share no element.
template <class Left, SequenceOf<detail::ValueOf<Left>> Right, OperationOn<detail::ValueOf<Left>> Op>
void reduce_local(const Left& left, Right&& right, Op&& op) {
    reduce_local(detail::view_of(left), detail::writable_view_of(right),
                 detail::operation_on<detail::ValueOf<Left>>(op));
}

}  // namespace slabio
