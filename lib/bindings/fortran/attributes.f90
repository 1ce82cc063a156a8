!> The part of a schema that sets and reads attributes.
module slabio_attributes
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_arguments, only: flag_of, fortran_order
  use slabio_c_api
  use slabio_constants
  use slabio_outcomes, only: outcome
  use slabio_texts
  use slabio_variables, only: slabio_variable, name_of
  implicit none (type, external)
  private
  public :: make_schema, owner_of

  type, public :: slabio_attribute
    character(:), allocatable :: name
    integer :: type = -1
    logical :: is_string_list = .false.
    integer(int64) :: size = 0  !< the number of numbers, characters or strings
  end type

  type, abstract, public :: slabio_annotated
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure, private :: set_text, set_strings
    generic :: attribute => set_text, set_strings
!#each number
    procedure, private :: set_@name@
    generic :: attribute => set_@name@
!#end
    procedure, private :: read_text, read_strings
    generic :: get_attribute => read_text, read_strings
!#each number
    procedure, private :: read_@name@
    generic :: get_attribute => read_@name@
!#end
    procedure :: attribute_form
    procedure :: attributes
  end type

contains

  !> Gives a new schema its handle, and makes a group in it if need be.
  subroutine make_schema(self, result, group)
    class(slabio_annotated), intent(inout) :: self
    type(outcome), intent(inout) :: result
    character(*), intent(in), optional :: group
    if (.not. c_associated(self%handle)) call result%note(c_schema_create(fortran_order, self%handle))
    if (present(group) .and. result%ok()) call result%note(c_schema_group(self%handle, c_text(group)))
  end subroutine

  subroutine owner_of(variable, group, owner, result)
    type(slabio_variable), intent(in), optional :: variable
    character(*), intent(in), optional :: group
    character(:, c_char), allocatable, intent(out) :: owner
    type(outcome), intent(inout) :: result
    owner = c_text(group)
    if (present(variable)) owner = name_of(variable)
    if (present(variable) .and. present(group)) then
      call result%refuse('give a variable or a group, not both')
      owner = c_text('(both a variable and a group)')  ! with which a collective call fails on all ranks
    end if
  end subroutine

  subroutine set_numbers(self, name, type, values, count, variable, group, stat, errmsg)
    class(slabio_annotated), intent(inout) :: self
    integer, intent(in) :: type
    type(c_ptr), intent(in) :: values
    integer(c_size_t), intent(in) :: count
    include 'owner.inc'
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    call owner_of(variable, group, owner, result)
    call make_schema(self, result, group)
    if (result%ok()) call result%note(c_schema_attribute(self%handle, owner, c_text(name), type, values, count))
    call result%report(stat, errmsg)
  end subroutine

  !> Without its trailing blanks.
  subroutine set_text(self, name, value, variable, group, stat, errmsg)
    class(slabio_annotated), intent(inout) :: self
    character(*), intent(in) :: value
    include 'owner.inc'
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    call owner_of(variable, group, owner, result)
    call make_schema(self, result, group)
    if (result%ok()) call result%note(c_schema_text_attribute(self%handle, owner, c_text(name), c_text(value)))
    call result%report(stat, errmsg)
  end subroutine

  subroutine set_strings(self, name, value, variable, group, stat, errmsg)
    class(slabio_annotated), intent(inout) :: self
    character(*), intent(in) :: value(:)
    include 'owner.inc'
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    type(c_texts), target :: strings
    integer :: i
    call owner_of(variable, group, owner, result)
    call make_schema(self, result, group)
    do i = 1, size(value)
      call strings%add(value(i))
    end do
    if (result%ok()) then
      call result%note(c_schema_strings_attribute(self%handle, owner, c_text(name), strings%addresses(), &
                                                       size(value, kind=c_size_t)))
    end if
    call result%report(stat, errmsg)
  end subroutine

  !> How an HDF5 file stores an attribute that has been set: as an `array` even if it is one number or string, and with
  !> strings of one `fixed_length`.
  subroutine attribute_form(self, name, variable, group, array, fixed_length, stat, errmsg)
    class(slabio_annotated), intent(inout) :: self
    logical, intent(in), optional :: array, fixed_length
    include 'owner.inc'
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    call owner_of(variable, group, owner, result)
    if (result%ok()) then
      call result%note(c_schema_attribute_form(self%handle, owner, c_text(name), flag_of(array), flag_of(fixed_length)))
    end if
    call result%report(stat, errmsg)
  end subroutine

  !> There is room for as many numbers as the attribute has, of a type that holds them exactly.
  subroutine read_numbers(self, name, type, values, count, variable, group, stat, errmsg)
    class(slabio_annotated), intent(in) :: self
    integer, intent(in) :: type
    type(c_ptr), intent(in) :: values
    integer(c_size_t), intent(in) :: count
    include 'owner.inc'
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    call owner_of(variable, group, owner, result)
    if (result%ok()) call result%note(c_schema_get_attribute(self%handle, owner, c_text(name), type, values, count))
    call result%report(stat, errmsg)
  end subroutine

  subroutine read_text(self, name, value, variable, group, stat, errmsg)
    class(slabio_annotated), intent(in) :: self
    character(*), intent(out) :: value
    include 'owner.inc'
    character(len(value)), allocatable :: strings(:)
    allocate (strings(1))
    call self%read_strings(name, strings, variable, group, stat, errmsg)
    value = strings(1)
  end subroutine

  !> Nothing is cut short: `value` has as many strings as the attribute, and room for the longest.
  subroutine read_strings(self, name, value, variable, group, stat, errmsg)
    class(slabio_annotated), intent(in) :: self
    character(*), intent(out) :: value(:)
    include 'owner.inc'
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    type(c_ptr) :: found
    type(c_attribute_info), pointer :: info
    value = ''
    call owner_of(variable, group, owner, result)
    if (result%ok()) call result%note(c_schema_find_attribute(self%handle, owner, c_text(name), found))
    if (result%ok()) then
      call c_f_pointer(found, info)
      call copy_strings(info, value, result)
      call c_free(found)
    end if
    call result%report(stat, errmsg)
  end subroutine

  subroutine copy_strings(info, strings, result)
    type(c_attribute_info), intent(in) :: info
    character(*), intent(inout) :: strings(:)
    type(outcome), intent(inout) :: result
    type(c_ptr), pointer :: list(:)
    character(:), allocatable :: title, text
    integer(c_size_t) :: count
    integer :: i
    title = 'attribute "'//text_at(info%name)//'" has '
    count = merge(info%count, 1_c_size_t, logical(info%is_string_list))
    if (info%type /= slabio_char) call result%refuse(title//'numbers, not text')
    if (count /= size(strings)) call result%refuse(title//number_text([count])//' strings; give room for as many')
    if (.not. result%ok()) return
    text = ''
    do i = 1, size(strings)
      if (info%is_string_list) then
        call c_f_pointer(info%values, list, [count])
        text = text_at(list(i))
      else
        text = text_at(info%values)
      end if
      strings(i) = text
      if (len_trim(text) > len(strings)) then
        call result%refuse(title//number_text([len_trim(text, int64)])//' characters, more than there is room for')
      end if
    end do
  end subroutine

  !> Of a variable, a group or, with neither, the file.
  function attributes(self, variable, group, stat, errmsg)
    class(slabio_annotated), intent(in) :: self
    type(slabio_variable), intent(in), optional :: variable
    character(*), intent(in), optional :: group
    include 'status.inc'
    type(slabio_attribute), allocatable :: attributes(:)
    type(outcome) :: result
    character(:, c_char), allocatable :: owner
    type(c_attribute_info), pointer :: infos(:)
    type(c_ptr) :: list
    integer(c_size_t) :: count, i
    list = c_null_ptr
    count = 0
    call owner_of(variable, group, owner, result)
    if (result%ok()) call result%note(c_schema_attributes(self%handle, owner, list, count))
    call c_f_pointer(list, infos, [count])
    allocate (attributes(count))
    do i = 1, count
      attributes(i)%name = text_at(infos(i)%name)
      attributes(i)%type = infos(i)%type
      attributes(i)%is_string_list = infos(i)%is_string_list
      attributes(i)%size = infos(i)%count
    end do
    call c_free(list)
    call result%report(stat, errmsg)
  end function

!#each number
  subroutine set_@name@(self, name, value, variable, group, stat, errmsg)
    @declaration@, intent(in), contiguous, target :: value(..)
    class(slabio_annotated), intent(inout) :: self
    include 'owner.inc'
    call set_numbers(self, name, @type@, c_loc(value), size(value, kind=c_size_t), variable, group, stat, errmsg)
  end subroutine

!#end
!#each number
  subroutine read_@name@(self, name, value, variable, group, stat, errmsg)
    @declaration@, intent(inout), contiguous, target :: value(..)
    class(slabio_annotated), intent(in) :: self
    include 'owner.inc'
    call read_numbers(self, name, @type@, c_loc(value), size(value, kind=c_size_t), variable, group, stat, errmsg)
  end subroutine

!#end
end module
