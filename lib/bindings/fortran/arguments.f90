!> Arguments that take several types: integers of either kind, numbers and communicators.
!>
!> Arrays are of assumed type. gfortran gives a CLASS(*) array wrong values for an argument such as `blocks%row`.
!> So are communicators, so that slabio needs none of MPI's modules, which only the compiler that built MPI can read.
module slabio_arguments
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_c_api
  use slabio_constants, only: slabio_int32, slabio_int64, slabio_max_dimensions
  use slabio_descriptors, only: copy_integers, element_kind
  use slabio_elements, only: element_of
  use slabio_outcomes, only: outcome
  implicit none (type, external)
  private
  public :: integers_of, integer_of, shape_of, lengths_of, number_of, flag_of, communicator_of

  integer(c_int), parameter, public :: fortran_order = 1
  integer(c_int), parameter :: real_number = 1, signed_number = 2

contains

  subroutine integers_of(argument, name, integers, result)
    type(*), intent(in) :: argument(..)
    character(*), intent(in) :: name
    integer(int64), allocatable, intent(out) :: integers(:)
    type(outcome), intent(inout) :: result
    type(element_kind) :: element
    logical :: copied
    allocate (integers(max(0_int64, size(argument, kind=int64))), source=1_int64)
    element = element_of(argument)
    copied = element%type == slabio_int32 .or. element%type == slabio_int64
    if (copied) copied = copy_integers(argument, integers)
    if (.not. copied) call result%refuse(name//' must be an integer or a vector of them, of 32 or 64 bits')
  end subroutine

  !> From an integer, or a `type(MPI_Comm)`, which holds one.
  integer(int64) function communicator_of(argument, name, result) result(comm)
    type(*), intent(in) :: argument(..)
    character(*), intent(in) :: name
    type(outcome), intent(inout) :: result
    type(element_kind) :: element
    integer(int64) :: handle(1)
    logical :: copied
    handle = 0
    element = element_of(argument)
    copied = rank(argument) == 0 .and. element%bytes == 4 .and. (element%type == slabio_int32 .or. element%is_derived)
    if (copied) copied = copy_integers(argument, handle)
    if (.not. copied) call result%refuse(name//' must be a type(MPI_Comm) or an integer')
    comm = handle(1)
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

  !> False if it is absent. A conversion would keep the bits of the program's true, which are all set with ifx.
  pure logical(c_bool) function flag_of(argument)
    logical, intent(in), optional :: argument
    flag_of = .false.
    if (.not. present(argument)) return
    if (argument) flag_of = .true.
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
