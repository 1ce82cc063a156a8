!> A reader. Only `open`, `refresh` and `get_all` communicate.
module slabio_readers
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: communicator_of, integer_of, lengths_of
  use slabio_batches, only: slabio_batch
  use slabio_boxes, only: slabio_box
  use slabio_c_api
  use slabio_constants, only: slabio_missing_fill
  use slabio_files, only: list_boxes
  use slabio_outcomes, only: outcome, report
  use slabio_queries, only: slabio_searchable
  use slabio_schemas, only: slabio_schema
  use slabio_texts, only: c_text, text_at
  use slabio_variables, only: slabio_variable, name_of
  implicit none (type, external)
  private

  type, extends(slabio_searchable), public :: slabio_reader
    type(slabio_schema) :: schema  !< what the file holds, while it is open
  contains
    procedure, nopass :: writes
    procedure, private :: open_file
    generic :: open => open_file
    procedure :: refresh
    procedure :: variable => file_variable
    procedure :: info
    procedure :: get_all
    procedure :: get_strings
    procedure :: written
    procedure :: written_fraction
    procedure :: compression
    procedure :: close
  end type

  !> The texts are empty where there is nothing to say.
  type, public :: slabio_file_info
    integer :: format = 0, state = 0, steps = 0
    character(:), allocatable :: fingerprint
    character(:), allocatable :: problem     !< why the file's records cannot be used
    character(:), allocatable :: unreadable  !< what the file holds beyond its schema, a line for each thing
    character(:), allocatable :: damage      !< what has made cells missing that may have been written, likewise
  end type

contains

  pure logical function writes()
    writes = .false.
  end function

  subroutine open_file(self, comm, path, stat, errmsg)
    class(slabio_reader), intent(inout) :: self
    type(*), intent(in) :: comm(..)
    character(*), intent(in) :: path
    include 'status.inc'
    type(outcome) :: result
    integer(c_int64_t) :: own_comm
    call self%close()
    own_comm = communicator_of(comm, 'comm', result)
    if (result%ok()) call result%note(c_fortran_reader_open(own_comm, c_text(path), self%handle))
    if (result%ok()) call result%note(c_reader_schema(self%handle, self%schema%handle))
    call result%report(stat, errmsg)
  end subroutine

  !> Collective. Catches up with a running job.
  subroutine refresh(self, stat, errmsg)
    class(slabio_reader), intent(inout) :: self
    include 'status.inc'
    type(outcome) :: result
    call result%note(c_reader_refresh(self%handle))
    call result%report(stat, errmsg)
  end subroutine

  subroutine close(self)
    class(slabio_reader), intent(inout) :: self
    call c_reader_close(self%handle)
    self%handle = c_null_ptr
    self%schema%handle = c_null_ptr
  end subroutine

  !> With a `type`, it has the shape that it has as that type, which may be its real or complex twin.
  type(slabio_variable) function file_variable(self, name, type, stat, errmsg) result(own)
    class(slabio_reader), intent(in) :: self
    character(*), intent(in) :: name
    integer, intent(in), optional :: type
    include 'status.inc'
    type(outcome) :: result
    type(c_shape) :: shape
    real(c_double) :: fraction
    fraction = 0
    ! Unlike its schema, the reader names the file when it has no such variable, and says why.
    if (present(type)) then
      call result%note(c_reader_shape(self%handle, c_text(name), type, shape))
    else
      call result%note(c_reader_written_fraction(self%handle, c_text(name), fraction))
    end if
    call result%report(stat, errmsg)
    if (result%ok()) own = self%schema%find_variable(name, stat, errmsg)
    if (result%ok() .and. present(type)) then
      own%type = type
      own%type_given = .true.
      own%shape = lengths_of(shape)
    end if
  end function

  type(slabio_file_info) function info(self, stat, errmsg)
    class(slabio_reader), intent(in) :: self
    include 'status.inc'
    type(c_file_info) :: own
    call report(c_reader_info(self%handle, own), stat, errmsg)
    info%format = own%format
    info%state = own%state
    info%steps = int(own%steps)
    info%fingerprint = text_at(own%fingerprint)
    info%problem = text_at(own%problem)
    info%unreadable = text_at(own%unreadable)
    info%damage = text_at(own%damage)
  end function

  !> `step` is for the pieces that name none.
  subroutine get_all(self, batch, step, stat, errmsg, missing)
    class(slabio_reader), intent(in) :: self
    type(slabio_batch), intent(in) :: batch
    class(*), intent(in), optional :: step
    include 'status.inc'
    integer, intent(in), optional :: missing
    type(outcome) :: result
    integer(c_size_t), allocatable :: own_step
    logical(c_bool) :: fills
    fills = .false.
    if (present(missing)) fills = missing == slabio_missing_fill
    if (c_associated(batch%handle)) call result%note(c_batch_fill_missing(batch%handle, fills))
    if (present(step)) own_step = integer_of(step, 'step', result)
    call result%note(c_reader_get_all(self%handle, batch%handle, own_step))
    call result%report(stat, errmsg)
  end subroutine

  !> All values of a variable of strings, each padded to the length of the longest.
  subroutine get_strings(self, name, values, stat, errmsg)
    class(slabio_reader), intent(in) :: self
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: values(:)
    include 'status.inc'
    type(c_ptr) :: list
    type(c_ptr), pointer :: strings(:)
    integer(c_size_t) :: count, i
    integer :: longest
    list = c_null_ptr
    count = 0
    longest = 0
    nullify (strings)
    call report(c_reader_strings(self%handle, c_text(name), list, count), stat, errmsg)
    if (count > 0) call c_f_pointer(list, strings, [count])
    do i = 1, count
      longest = max(longest, len(text_at(strings(i))))
    end do
    allocate (character(longest) :: values(count))
    do i = 1, count
      values(i) = text_at(strings(i))
    end do
    call c_free(list)
  end subroutine

  !> The cells of a box, or of the whole variable, that were written.
  function written(self, variable, box, stat, errmsg) result(boxes)
    class(slabio_reader), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    type(slabio_box), intent(in), optional :: box
    include 'status.inc'
    type(slabio_box), allocatable :: boxes(:)
    call list_boxes(c_reader_written, self%handle, variable, box, boxes, stat, errmsg)
  end function

  real(c_double) function written_fraction(self, variable, stat, errmsg) result(fraction)
    class(slabio_reader), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    include 'status.inc'
    fraction = 0
    call report(c_reader_written_fraction(self%handle, name_of(variable), fraction), stat, errmsg)
  end function

  !> Such as "shuffle, deflate", or empty.
  function compression(self, variable, stat, errmsg) result(filters)
    class(slabio_reader), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    include 'status.inc'
    character(:), allocatable :: filters
    type(c_ptr) :: own
    own = c_null_ptr
    call report(c_reader_compression(self%handle, name_of(variable), own), stat, errmsg)
    filters = text_at(own)
  end function

end module
