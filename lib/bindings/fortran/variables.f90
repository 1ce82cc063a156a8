!> Dimensions and variables: plain values, which work with any file that has such a one.
module slabio_variables
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int64
  use slabio_arguments, only: lengths_of
  use slabio_c_api
  use slabio_constants
  use slabio_texts, only: c_text, text_at
  implicit none (type, external)
  private
  public :: slabio_dimension, slabio_variable, variable_from, name_of

  type :: slabio_dimension
    character(:), allocatable :: name
    integer(int64) :: length = 0
    logical :: unlimited = .false.
    logical :: growing = .false.
  end type

  type :: slabio_variable
    character(:), allocatable :: name
    integer :: type = -1
    integer(int64), allocatable :: shape(:)
    type(slabio_dimension), allocatable :: dimensions(:)  !< as the file has them
    logical :: has_steps = .false.
    integer :: triangle = slabio_no_triangle
    !> Whether the program named the type. Only then does a reader widen values to it, or are unsigned ones taken as signed.
    logical :: type_given = .false.
  end type

contains

  subroutine variable_from(info, variable)
    type(c_variable_info), intent(in) :: info
    type(slabio_variable), intent(out) :: variable
    integer :: d
    variable%name = text_at(info%name)
    variable%type = info%type
    variable%shape = lengths_of(info%shape)
    variable%has_steps = info%has_steps
    variable%triangle = info%triangle
    allocate (variable%dimensions(size(variable%shape)))
    do d = 1, size(variable%shape)
      variable%dimensions(d)%name = text_at(info%dimension_names(d))
      variable%dimensions(d)%length = variable%shape(d)
      variable%dimensions(d)%unlimited = variable%has_steps .and. d == size(variable%shape)
      variable%dimensions(d)%growing = info%is_growing .and. d == size(variable%shape)
    end do
  end subroutine

  !> For C.
  pure function name_of(variable) result(name)
    type(slabio_variable), intent(in) :: variable
    character(:, c_char), allocatable :: name
    name = c_text('(one that was never defined)')
    if (allocated(variable%name)) name = variable%name//c_null_char
  end function

end module
