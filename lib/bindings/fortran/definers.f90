!> The part of a writer that makes its file grow. All but `schema`, `variable` and `length` are collective.
module slabio_definers
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_arguments, only: integer_of
  use slabio_attributes, only: owner_of
  use slabio_c_api
  use slabio_constants
  use slabio_outcomes, only: outcome, report
  use slabio_puts, only: slabio_putter
  use slabio_schemas, only: slabio_schema
  use slabio_texts
  use slabio_variables, only: slabio_dimension, slabio_variable
  implicit none (type, external)
  private

  type, abstract, extends(slabio_putter), public :: slabio_definer
  contains
    procedure :: define
    procedure, private :: set_text, set_strings
    generic :: attribute => set_text, set_strings
!#each number
    procedure, private :: set_@name@
    generic :: attribute => set_@name@
!#end
    procedure :: schema => schema_of
    procedure :: variable => variable_in
    procedure :: put_strings
    procedure :: append
    procedure :: length
  end type

contains

  !> Takes in what the file lacks of the schema, and the attributes that have changed.
  subroutine define(self, schema, stat, errmsg)
    class(slabio_definer), intent(in) :: self
    type(slabio_schema), intent(in) :: schema
    include 'status.inc'
    call report(c_writer_define(self%handle, schema%handle), stat, errmsg)
  end subroutine

  !> A new schema with all that the file holds. Free it.
  type(slabio_schema) function schema_of(self, stat, errmsg) result(own)
    class(slabio_definer), intent(in) :: self
    include 'status.inc'
    own%handle = c_null_ptr
    call report(c_writer_schema(self%handle, own%handle), stat, errmsg)
  end function

  !> Any variable of the file, also one that the program's schema lacks.
  type(slabio_variable) function variable_in(self, name, stat, errmsg) result(own)
    class(slabio_definer), intent(in) :: self
    character(*), intent(in) :: name
    include 'status.inc'
    type(slabio_schema) :: all
    all = self%schema(stat, errmsg)
    if (c_associated(all%handle)) own = all%find_variable(name, stat, errmsg)
    call all%free()
  end function

  pure function dimension_name(dimension) result(name)
    type(slabio_dimension), intent(in) :: dimension
    character(:, c_char), allocatable :: name
    name = c_text('(one that was never defined)')
    if (allocated(dimension%name)) name = c_text(dimension%name)
  end function

  !> Only rank 0's arguments count. Stores strings without their trailing blanks, from index `first` of the last dimension on.
  subroutine put_strings(self, name, dimensions, values, first, stat, errmsg)
    class(slabio_definer), intent(in) :: self
    character(*), intent(in) :: name
    type(slabio_dimension), intent(in) :: dimensions(:)
    character(*), intent(in) :: values(:)
    class(*), intent(in), optional :: first
    include 'status.inc'
    type(outcome) :: result
    type(c_texts), target :: names, strings
    integer(c_size_t) :: own_first
    integer :: d
    own_first = 1
    if (present(first)) own_first = integer_of(first, 'first', result)
    if (.not. result%ok()) own_first = 0  ! which all ranks refuse together
    do d = 1, size(dimensions)
      call names%add(dimension_name(dimensions(d)))
    end do
    call strings%add_all(values)
    call result%note(c_writer_put_strings(self%handle, c_text(name), names%addresses(), size(dimensions, kind=c_size_t), &
                                               strings%addresses(), size(values, kind=c_size_t), own_first))
    call result%report(stat, errmsg)
  end subroutine

  !> The dimension grows by the sum of all ranks' `mine`, and this rank's rows start at `first`.
  subroutine append(self, dimension, mine, first, stat, errmsg)
    class(slabio_definer), intent(in) :: self
    type(slabio_dimension), intent(in) :: dimension
    class(*), intent(in) :: mine
    integer(int64), intent(out), optional :: first
    include 'status.inc'
    type(outcome) :: result
    integer(c_size_t) :: count, own
    own = 0
    count = integer_of(mine, 'mine', result)
    if (.not. result%ok()) count = -1  ! which all ranks refuse together
    call result%note(c_writer_append(self%handle, dimension_name(dimension), count, own))
    if (present(first)) first = own
    call result%report(stat, errmsg)
  end subroutine

  integer(int64) function length(self, dimension, stat, errmsg)
    class(slabio_definer), intent(in) :: self
    type(slabio_dimension), intent(in) :: dimension
    include 'status.inc'
    integer(c_size_t) :: own
    own = 0
    call report(c_writer_length(self%handle, dimension_name(dimension), own), stat, errmsg)
    length = own
  end function

  subroutine set_numbers(self, name, type, values, count, variable, group, stat, errmsg)
    class(slabio_definer), intent(in) :: self
    integer, intent(in) :: type
    type(c_ptr), intent(in) :: values
    integer(c_size_t), intent(in) :: count
    include 'owner.inc'
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    call owner_of(variable, group, owner, result)
    call result%note(c_writer_attribute(self%handle, owner, c_text(name), type, values, count))
    call result%report(stat, errmsg)
  end subroutine

  !> Without its trailing blanks.
  subroutine set_text(self, name, value, variable, group, stat, errmsg)
    class(slabio_definer), intent(in) :: self
    character(*), intent(in) :: value
    include 'owner.inc'
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    call owner_of(variable, group, owner, result)
    call result%note(c_writer_text_attribute(self%handle, owner, c_text(name), c_text(value)))
    call result%report(stat, errmsg)
  end subroutine

  subroutine set_strings(self, name, value, variable, group, stat, errmsg)
    class(slabio_definer), intent(in) :: self
    character(*), intent(in) :: value(:)
    include 'owner.inc'
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    type(c_texts), target :: strings
    integer :: i
    call owner_of(variable, group, owner, result)
    do i = 1, size(value)
      call strings%add(value(i))
    end do
    call result%note(c_writer_strings_attribute(self%handle, owner, c_text(name), strings%addresses(), &
                                                     size(value, kind=c_size_t)))
    call result%report(stat, errmsg)
  end subroutine

!#each number
  subroutine set_@name@(self, name, value, variable, group, stat, errmsg)
    @declaration@, intent(in), contiguous, target :: value(..)
    class(slabio_definer), intent(in) :: self
    include 'owner.inc'
    call set_numbers(self, name, @type@, c_loc(value), size(value, kind=c_size_t), variable, group, stat, errmsg)
  end subroutine

!#end
end module
