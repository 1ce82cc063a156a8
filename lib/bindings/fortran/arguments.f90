!> Arguments that take several types: arrays of values, integers of either kind, numbers and communicators.
!>
!> Arrays are of assumed type. gfortran gives a CLASS(*) array wrong values for an argument such as `blocks%row`.
module slabio_arguments
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_constants, only: slabio_max_dimensions
  use slabio_outcomes, only: outcome
  implicit none (type, external)
  private
  public :: array_layout, layout_of, element_kind, element_of, c_shape, c_number, integers_of, integer_of, shape_of, &
    lengths_of, number_of, flag_of, communicator_of

  type, bind(c) :: array_layout
    type(c_ptr) :: address
    integer(c_int) :: type
    integer(c_int) :: dimensions
    integer(c_ptrdiff_t) :: lengths(16)
    integer(c_ptrdiff_t) :: strides(16)  !< in bytes
  end type

  type, bind(c) :: element_kind
    integer(c_int) :: type  !< -1 for what is no number of slabio's
    integer(c_int) :: descriptor_type
    integer(c_int64_t) :: bytes
    logical(c_bool) :: is_text
  end type

  type, bind(c) :: c_shape
    integer(c_int) :: dimensions = 0
    integer(c_size_t) :: length(slabio_max_dimensions) = 0
  end type

  type, bind(c) :: c_number
    integer(c_int) :: kind = 0
    real(c_double) :: real = 0
    integer(c_int64_t) :: integer = 0
  end type

  integer(c_int), parameter, public :: fortran_order = 1
  integer(c_int), parameter :: real_number = 1, signed_number = 2

  interface
    subroutine layout_of(array, type, element_bytes, layout) bind(c, name='slabio_fortran_layout')
      import
      type(*), intent(in), target :: array(..)
      integer(c_int), value :: type
      integer(c_int64_t), value :: element_bytes
      type(array_layout), intent(out) :: layout
    end subroutine

    subroutine element_of(array, element) bind(c, name='slabio_fortran_element')
      import
      type(*), intent(in) :: array(..)
      type(element_kind), intent(out) :: element
    end subroutine

    logical(c_bool) function slabio_fortran_communicator(argument, comm) bind(c)
      import
      type(*), intent(in) :: argument(..)
      integer(c_int64_t), intent(out) :: comm
    end function

    logical(c_bool) function slabio_fortran_integers(array, integers) bind(c)
      import
      type(*), intent(in) :: array(..)
      integer(c_int64_t), intent(out) :: integers(*)
    end function
  end interface

contains

  subroutine integers_of(argument, name, integers, result)
    type(*), intent(in) :: argument(..)
    character(*), intent(in) :: name
    integer(int64), allocatable, intent(out) :: integers(:)
    type(outcome), intent(inout) :: result
    allocate (integers(max(0_int64, size(argument, kind=int64))), source=1_int64)
    if (.not. slabio_fortran_integers(argument, integers)) then
      call result%refuse(name//' must be an integer or a vector of them, of 32 or 64 bits')
    end if
  end subroutine

  integer(int64) function communicator_of(argument, name, result) result(comm)
    type(*), intent(in) :: argument(..)
    character(*), intent(in) :: name
    type(outcome), intent(inout) :: result
    if (.not. slabio_fortran_communicator(argument, comm)) then
      call result%refuse(name//' must be a type(MPI_Comm) or an integer')
    end if
  end function

  !> 0 if it is absent.
  integer(int64) function integer_of(argument, name, result)
    class(*), intent(in), optional :: argument
    character(*), intent(in) :: name
    type(outcome), intent(inout) :: result
    type(c_number) :: number
    number = number_of(argument, name, result)
    if (number%kind == real_number) call result%refuse(name//' must be an integer')
    integer_of = number%integer
  end function

  !> With no dimensions if it is absent. Too many are for C to refuse.
  type(c_shape) function shape_of(argument, name, result)
    type(*), intent(in), optional :: argument(..)
    character(*), intent(in) :: name
    type(outcome), intent(inout) :: result
    integer(int64), allocatable :: lengths(:)
    integer :: kept
    shape_of = c_shape()
    if (.not. present(argument)) return
    call integers_of(argument, name, lengths, result)
    kept = min(size(lengths), slabio_max_dimensions)
    shape_of%dimensions = size(lengths)
    shape_of%length(:kept) = lengths(:kept)
  end function

  pure function lengths_of(shape) result(lengths)
    type(c_shape), intent(in) :: shape
    integer(int64) :: lengths(shape%dimensions)
    lengths = shape%length(:shape%dimensions)
  end function

  !> False if it is absent.
  pure logical(c_bool) function flag_of(argument)
    logical, intent(in), optional :: argument
    flag_of = .false.
    if (present(argument)) flag_of = logical(argument, c_bool)
  end function

  !> None if it is absent.
  type(c_number) function number_of(argument, name, result) result(number)
    class(*), intent(in), optional :: argument
    character(*), intent(in) :: name
    type(outcome), intent(inout) :: result
    number = c_number()
    if (.not. present(argument)) return
    select type (argument)
    type is (integer(int8))
      number = c_number(signed_number, integer=argument)
    type is (integer(int16))
      number = c_number(signed_number, integer=argument)
    type is (integer(int32))
      number = c_number(signed_number, integer=argument)
    type is (integer(int64))
      number = c_number(signed_number, integer=argument)
    type is (real(real32))
      number = c_number(real_number, argument)
    type is (real(real64))
      number = c_number(real_number, argument)
    class default
      call result%refuse(name//' must be an integer or a real number')
    end select
  end function

end module
