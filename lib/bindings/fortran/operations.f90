!> What reductions and windows combine values with.
module slabio_operations
  use, intrinsic :: iso_c_binding
  use slabio_c_api
  use slabio_descriptors, only: element_kind
  use slabio_elements, only: element_of
  implicit none (type, external)
  private
  public :: own_operation, prepare_operation, builtin_of

  type, public :: slabio_operation
    private
    integer :: builtin = 0
    type(c_funptr) :: subroutine = c_null_funptr
  end type

  !> slabio_operation(c_funloc(combine)). That is a BIND(C) subroutine of two vectors of assumed shape, `left` and
  !> `right`, which sets each `right(i)` to `left(i) ∘ right(i)`.
  interface slabio_operation
    module procedure operation_calling
  end interface

  type(slabio_operation), parameter, public :: slabio_sum = slabio_operation(0), slabio_product = slabio_operation(1), &
    slabio_min = slabio_operation(2), slabio_max = slabio_operation(3), slabio_logical_and = slabio_operation(4), &
    slabio_logical_or = slabio_operation(5), slabio_bit_and = slabio_operation(6), slabio_bit_or = slabio_operation(7), &
    slabio_bit_xor = slabio_operation(8)

  type, bind(c) :: own_operation
    type(c_funptr) :: subroutine
    type(element_kind) :: element
  end type

  interface
    subroutine slabio_fortran_combine(left, left_stride, right, right_stride, count, context) bind(c)
      import
      type(c_ptr), value :: left, right, context
      integer(c_ptrdiff_t), value :: left_stride, right_stride
      integer(c_size_t), value :: count
    end subroutine
  end interface

contains

  pure type(slabio_operation) function operation_calling(subroutine) result(op)
    type(c_funptr), value :: subroutine  ! For a reference, gfortran would need a relocation in read-only data.
    op%builtin = -1
    op%subroutine = subroutine
  end function

  !> C's number for it, or -1 for one of the program's. It is a sum if it is absent.
  pure integer function builtin_of(op)
    type(slabio_operation), intent(in), optional :: op
    builtin_of = 0
    if (present(op)) builtin_of = op%builtin
  end function

  !> For the elements of `values`. The result refers to `context`.
  subroutine prepare_operation(op, values, context, operation)
    type(slabio_operation), intent(in), optional :: op
    type(*), intent(in) :: values(..)
    type(own_operation), intent(out), target :: context
    type(c_operation), intent(out) :: operation
    context%element = element_of(values)
    operation%builtin = builtin_of(op)
    operation%element_bytes = context%element%bytes
    if (.not. present(op)) return
    if (.not. c_associated(op%subroutine)) return
    context%subroutine = op%subroutine
    operation%function = c_funloc(slabio_fortran_combine)
    operation%context = c_loc(context)
  end subroutine

end module
