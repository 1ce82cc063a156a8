!> What a file holds.
module slabio_schemas
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: flag_of, integer_of, number_of
  use slabio_attributes, only: slabio_annotated, make_schema
  use slabio_c_api
  use slabio_chunks, only: chunk_options_of
  use slabio_outcomes, only: outcome, report
  use slabio_texts
  use slabio_variables
  implicit none (type, external)
  private

  type, public :: slabio_group
    character(:), allocatable :: name
  end type

  !> Building it neither communicates nor touches a file. A name with slashes lies in a group.
  type, extends(slabio_annotated), public :: slabio_schema
  contains
    procedure :: dimension => add_dimension
    procedure :: unlimited_dimension
    procedure :: growing_dimension
    procedure :: group => add_group
    procedure :: variable => add_variable
    procedure :: find_variable
    procedure :: groups
    procedure :: dimensions
    procedure :: variables
    procedure :: free
  end type

contains

  type(slabio_dimension) function add_dimension(self, name, length, stat, errmsg) result(own)
    class(slabio_schema), intent(inout) :: self
    character(*), intent(in) :: name
    class(*), intent(in) :: length
    include 'status.inc'
    type(outcome) :: result
    own%name = trim(name)
    own%length = integer_of(length, 'the length of dimension "'//own%name//'"', result)
    call make_schema(self, result)
    if (result%ok()) call result%note(c_schema_dimension(self%handle, c_text(name), own%length))
    call result%report(stat, errmsg)
  end function

  !> The dimension that counts steps, and comes last in its variables. A new file starts with `steps` of them.
  type(slabio_dimension) function unlimited_dimension(self, name, steps, stat, errmsg) result(own)
    class(slabio_schema), intent(inout) :: self
    character(*), intent(in) :: name
    class(*), intent(in), optional :: steps
    include 'status.inc'
    type(outcome) :: result
    own%name = trim(name)
    own%length = integer_of(steps, 'steps', result)
    own%unlimited = .true.
    if (own%length < 0) call result%refuse('the number of steps cannot be negative')
    call make_schema(self, result)
    if (result%ok()) call result%note(c_schema_unlimited_dimension(self%handle, c_text(name)))
    if (result%ok()) call result%note(c_schema_set_steps(self%handle, c_text(name), own%length))
    call result%report(stat, errmsg)
  end function

  !> A dimension that grows with a writer's `append`, and comes last in its variables.
  type(slabio_dimension) function growing_dimension(self, name, stat, errmsg) result(own)
    class(slabio_schema), intent(inout) :: self
    character(*), intent(in) :: name
    include 'status.inc'
    type(outcome) :: result
    own%name = trim(name)
    own%growing = .true.
    call make_schema(self, result)
    if (result%ok()) call result%note(c_schema_growing_dimension(self%handle, c_text(name)))
    call result%report(stat, errmsg)
  end function

  subroutine add_group(self, name, stat, errmsg)
    class(slabio_schema), intent(inout) :: self
    character(*), intent(in) :: name
    include 'status.inc'
    type(outcome) :: result
    call make_schema(self, result, name)
    call result%report(stat, errmsg)
  end subroutine

  !> A scalar has no dimensions.
  function add_variable(self, name, type, dimensions, block, chunks, chunk_rule, conduction_bands, valence_bands, &
                        k_grid, triangle, fill_value, stat, errmsg, masked, codec, level, shuffle, &
                        significant_bits, fill) result(own)
    class(slabio_schema), intent(inout) :: self
    character(*), intent(in) :: name
    integer, intent(in) :: type
    type(slabio_dimension), intent(in), optional :: dimensions(:)
    include 'chunk_hints.inc'
    integer, intent(in), optional :: triangle, codec, fill
    class(*), intent(in), optional :: fill_value, level, significant_bits
    logical, intent(in), optional :: masked, shuffle
    include 'status.inc'
    type(slabio_variable) :: own
    type(outcome) :: result
    type(c_variable_options) :: options
    type(c_texts), target :: names
    integer :: d, count
    options = chunk_options_of(block, chunks, chunk_rule, conduction_bands, valence_bands, k_grid, result)
    options%the_fill_value = number_of(fill_value, 'fill_value', result)
    options%masked = flag_of(masked)
    options%level = integer_of(level, 'level', result)
    options%significant_bits = number_of(significant_bits, 'significant_bits', result)
    if (present(codec)) options%codec = codec
    if (present(shuffle)) options%shuffle = merge(2, 1, shuffle)
    if (present(fill)) options%the_fill = fill
    if (present(triangle)) options%triangle = triangle
    count = 0
    if (present(dimensions)) count = size(dimensions)
    do d = 1, count
      if (.not. allocated(dimensions(d)%name)) call result%refuse('one of its dimensions was never defined')
      if (result%ok()) call names%add(dimensions(d)%name)
    end do
    if (.not. result%ok()) result%message = 'variable "'//trim(name)//'": '//result%message
    call make_schema(self, result)
    if (result%ok()) then
      call result%note(c_schema_variable(self%handle, c_text(name), type, count, names%addresses(), options))
    end if
    call result%report(stat, errmsg)
    if (result%ok()) own = self%find_variable(name, stat, errmsg)
    own%type_given = .true.
  end function

  type(slabio_variable) function find_variable(self, name, stat, errmsg) result(own)
    class(slabio_schema), intent(in) :: self
    character(*), intent(in) :: name
    include 'status.inc'
    type(c_ptr) :: found
    type(c_variable_info), pointer :: info
    found = c_null_ptr
    call report(c_schema_find_variable(self%handle, c_text(name), found), stat, errmsg)
    if (.not. c_associated(found)) return
    call c_f_pointer(found, info)
    call variable_from(info, own)
    call c_free(found)
  end function

  subroutine get_list(self, c_call, list, count, stat, errmsg)
    class(slabio_schema), intent(in) :: self
    procedure(c_schema_groups) :: c_call
    type(c_ptr), intent(out) :: list
    integer(c_size_t), intent(out) :: count
    include 'status.inc'
    list = c_null_ptr
    count = 0
    call report(c_call(self%handle, list, count), stat, errmsg)
  end subroutine

  !> The root comes first, and has an empty name.
  function groups(self, stat, errmsg)
    class(slabio_schema), intent(in) :: self
    include 'status.inc'
    type(slabio_group), allocatable :: groups(:)
    type(c_ptr), pointer :: names(:)
    type(c_ptr) :: list
    integer(c_size_t) :: count, i
    call get_list(self, c_schema_groups, list, count, stat, errmsg)
    call c_f_pointer(list, names, [count])
    allocate (groups(count))
    do i = 1, count
      groups(i)%name = text_at(names(i))
    end do
    call c_free(list)
  end function

  function dimensions(self, stat, errmsg)
    class(slabio_schema), intent(in) :: self
    include 'status.inc'
    type(slabio_dimension), allocatable :: dimensions(:)
    type(c_dimension_info), pointer :: infos(:)
    type(c_ptr) :: list
    integer(c_size_t) :: count, i
    call get_list(self, c_schema_dimensions, list, count, stat, errmsg)
    call c_f_pointer(list, infos, [count])
    allocate (dimensions(count))
    do i = 1, count
      dimensions(i)%name = text_at(infos(i)%name)
      dimensions(i)%length = infos(i)%length
      dimensions(i)%unlimited = infos(i)%unlimited
      dimensions(i)%growing = infos(i)%growing
    end do
    call c_free(list)
  end function

  function variables(self, stat, errmsg)
    class(slabio_schema), intent(in) :: self
    include 'status.inc'
    type(slabio_variable), allocatable :: variables(:)
    type(c_variable_info), pointer :: infos(:)
    type(c_ptr) :: list
    integer(c_size_t) :: count, i
    call get_list(self, c_schema_variables, list, count, stat, errmsg)
    call c_f_pointer(list, infos, [count])
    allocate (variables(count))
    do i = 1, count
      call variable_from(infos(i), variables(i))
    end do
    call c_free(list)
  end function

  !> Its variables, and the writers that were opened with it, stay valid.
  subroutine free(self)
    class(slabio_schema), intent(inout) :: self
    call c_schema_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

end module
