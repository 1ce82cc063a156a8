!> Reductions of arrays of any type, rank and stride.
module slabio_reductions
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: communicator_of
  use slabio_c_api
  use slabio_constants
  use slabio_descriptors, only: array_layout, element_kind, layout_of
  use slabio_elements, only: element_of
  use slabio_operations
  use slabio_outcomes, only: outcome
  use slabio_views
  implicit none (type, external)
  private
  public :: slabio_allreduce, slabio_reduce, slabio_reduce_local

contains

  !> Collective. On every rank, `values` become the combination of all ranks' `from`, or of their `values`.
  subroutine slabio_allreduce(comm, values, op, from, stream, stat, errmsg)
    include 'reducing.inc'
    call reduce_to(comm, values, op, from, stream, stat, errmsg)
  end subroutine

  !> The same, but only on the root, which is rank 0 by default.
  subroutine slabio_reduce(comm, values, op, root, from, stream, stat, errmsg)
    include 'reducing.inc'
    integer, intent(in), optional :: root
    integer(c_int) :: own_root
    own_root = 0
    if (present(root)) own_root = root
    call reduce_to(comm, values, op, from, stream, stat, errmsg, own_root)
  end subroutine

  !> C changes `values` through their address. ifx 2026.2 cannot compile a call that says so.
  subroutine reduce_to(comm, values, op, from, stream, stat, errmsg, root)
    type(*), intent(in) :: comm(..)
    type(*), intent(in), target :: values(..)
    type(slabio_operation), intent(in), optional :: op
    type(*), intent(in), optional, target :: from(..)
    type(c_ptr), intent(in), optional :: stream
    include 'status.inc'
    integer(c_int), intent(in), optional :: root
    type(outcome) :: result
    type(own_operation), target :: context
    type(c_operation) :: operation
    integer(c_int64_t) :: own_comm
    type(c_ptr) :: input, output
    own_comm = communicator_of(comm, 'comm', result)
    if (result%ok()) then
      call prepare_operation(op, values, context, operation)
      output = c_null_ptr
      if (present(from)) then
        output = operand_view(values, context%element, op, result)
        input = operand_view(from, context%element, op, result, stream)
      else
        input = operand_view(values, context%element, op, result, stream)
      end if
      call result%note(c_fortran_reduce(own_comm, input, output, operation, root))
      call c_view_free(input)
      call c_view_free(output)
    end if
    call result%report(stat, errmsg)
  end subroutine

  !> Sets each element on the right to `left ∘ right`, on this rank alone.
  subroutine slabio_reduce_local(left, right, op, stream, stat, errmsg)
    type(*), intent(in), target :: left(..)
    type(*), intent(inout), target :: right(..)
    type(slabio_operation), intent(in), optional :: op
    type(c_ptr), intent(in), optional :: stream
    include 'status.inc'
    type(outcome) :: result
    type(own_operation), target :: context
    type(c_operation) :: operation
    type(c_ptr) :: input, output
    call prepare_operation(op, right, context, operation)
    output = operand_view(right, context%element, op, result)
    input = operand_view(left, context%element, op, result, stream)
    if (result%ok()) call result%note(c_reduce_local(input, output, operation))
    call c_view_free(input)
    call c_view_free(output)
    call result%report(stat, errmsg)
  end subroutine

  !> Default logicals go as integers, and whatever else is no number as its bytes.
  type(c_ptr) function operand_view(values, wanted, op, result, stream) result(view)
    type(*), intent(in), target :: values(..)
    type(element_kind), intent(in) :: wanted
    type(slabio_operation), intent(in), optional :: op
    type(outcome), intent(inout) :: result
    type(c_ptr), intent(in), optional :: stream
    type(element_kind) :: element
    type(array_layout) :: layout
    element = element_of(values)
    if (element%descriptor_type /= wanted%descriptor_type .or. element%type /= wanted%type .or. &
        element%bytes /= wanted%bytes .or. (element%is_logical .neqv. wanted%is_logical)) then
      call result%refuse('the two arrays differ in type')
    end if
    if (element%is_text) call result%refuse('characters cannot be reduced')
    if (element%is_logical) then
      element%type = slabio_integer(kind(0))
      if (all(builtin_of(op) /= [-1, builtin_of(slabio_logical_and), builtin_of(slabio_logical_or)])) then
        call result%refuse('of the built-in operations, logicals have slabio_logical_and and slabio_logical_or')
      end if
    else if (element%type < 0 .and. builtin_of(op) >= 0) then
      call result%refuse('values of this type need an operation of the program''s')
    end if
    layout = layout_of(values, merge(element%type, slabio_char, element%type >= 0), element%bytes)
    layout%type = merge(element%type, slabio_uint8, element%type >= 0)
    call check_layout(layout, result)
    view = view_of(layout, stream, result)
  end function

end module
