!> What C reads from the descriptor of an array.
module slabio_descriptors
  use, intrinsic :: iso_c_binding
  implicit none (type, external)
  private
  public :: array_layout, element_kind, layout_of, described_element, copy_integers

  !> Room for ifx's 31 dimensions, and a string's length.
  type, bind(c) :: array_layout
    type(c_ptr) :: address
    integer(c_int) :: type
    integer(c_int) :: dimensions
    integer(c_ptrdiff_t) :: lengths(32)
    integer(c_ptrdiff_t) :: strides(32)  !< in bytes
  end type

  type, bind(c) :: element_kind
    integer(c_int) :: type  !< -1 for what is no number of slabio's
    integer(c_int) :: descriptor_type
    integer(c_int64_t) :: bytes
    logical(c_bool) :: is_text
    logical(c_bool) :: is_logical  !< of the default kind
    logical(c_bool) :: is_derived
  end type

  interface
    type(array_layout) function described_layout(array, type, element_bytes) bind(c, name='slabio_fortran_layout')
      import
      type(*), intent(in), target :: array(..)
      integer(c_int), value :: type
      integer(c_int64_t), value :: element_bytes
    end function

    !> For `element_of`, which adds what the descriptor does not say.
    type(element_kind) function described_element(array) bind(c, name='slabio_fortran_element')
      import
      type(*), intent(in) :: array(..)
    end function

    !> From elements of 32 or 64 bits. False unless they are a scalar or a vector of known size.
    logical(c_bool) function copy_integers(array, integers) bind(c, name='slabio_fortran_integers')
      import
      type(*), intent(in) :: array(..)
      integer(c_int64_t), intent(inout) :: integers(*)
    end function
  end interface

contains

  !> The array stays where it is: the layout only has its address and strides.
  !>
  !> A typed pointer does not go to C directly, since gfortran would then describe it by its declared type, and hide
  !> that it points at whole elements of another.
  type(array_layout) function layout_of(array, type, element_bytes)
    type(*), intent(in), target :: array(..)
    integer(c_int), intent(in) :: type
    integer(c_int64_t), intent(in) :: element_bytes
    layout_of = described_layout(array, type, element_bytes)
  end function

end module
