!> What a writer and a reader both do. None of it communicates.
module slabio_files
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_arguments, only: lengths_of
  use slabio_boxes, only: slabio_box
  use slabio_c_api
  use slabio_constants
  use slabio_maps, only: slabio_map
  use slabio_outcomes, only: report
  use slabio_pieces
  use slabio_variables, only: slabio_variable, name_of
  implicit none (type, external)
  private
  public :: list_boxes

  type, abstract, public :: slabio_file
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure(answer), deferred, nopass :: writes
    procedure :: is_open
!#each type
    procedure, private :: get_@name@
    generic :: get => get_@name@
!#end
    procedure :: missing
    procedure :: is_written
    procedure :: chunks
  end type

  abstract interface
    pure logical function answer()
    end function
  end interface

contains

  pure logical function is_open(self)
    class(slabio_file), intent(in) :: self
    is_open = c_associated(self%handle)
  end function

  !> Copies and frees a list from C.
  subroutine take_boxes(list, count, boxes)
    type(c_ptr), intent(in) :: list
    integer(c_size_t), intent(in) :: count
    type(slabio_box), allocatable, intent(out) :: boxes(:)
    type(slabio_box), pointer :: given(:)
    allocate (boxes(count))
    if (count == 0) return
    call c_f_pointer(list, given, [count])
    boxes(:) = given
    call c_free(list)
  end subroutine

  subroutine list_boxes(c_call, handle, variable, box, boxes, stat, errmsg)
    procedure(c_reader_missing) :: c_call
    type(c_ptr), intent(in) :: handle
    type(slabio_variable), intent(in) :: variable
    type(slabio_box), intent(in), optional :: box
    type(slabio_box), allocatable, intent(out) :: boxes(:)
    include 'status.inc'
    type(c_ptr) :: list
    integer(c_size_t) :: count
    list = c_null_ptr
    count = 0
    call report(c_call(handle, name_of(variable), box, list, count), stat, errmsg)
    call take_boxes(list, count, boxes)
  end subroutine

  !> The cells of a box, or of the whole variable, that are not written.
  function missing(self, variable, box, stat, errmsg) result(boxes)
    class(slabio_file), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    type(slabio_box), intent(in), optional :: box
    include 'status.inc'
    type(slabio_box), allocatable :: boxes(:)
    if (self%writes()) then
      call list_boxes(c_writer_missing, self%handle, variable, box, boxes, stat, errmsg)
    else
      call list_boxes(c_reader_missing, self%handle, variable, box, boxes, stat, errmsg)
    end if
  end function

  !> False after a failure.
  logical function is_written(self, variable, box, stat, errmsg)
    class(slabio_file), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    type(slabio_box), intent(in), optional :: box
    include 'status.inc'
    is_written = size(self%missing(variable, box, stat, errmsg)) == 0
    if (present(stat)) is_written = is_written .and. stat == 0
  end function

  !> Empty if the variable is stored contiguously.
  function chunks(self, variable, stat, errmsg)
    class(slabio_file), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    include 'status.inc'
    integer(int64), allocatable :: chunks(:)
    type(c_shape) :: shape
    if (self%writes()) then
      call report(c_writer_chunks(self%handle, name_of(variable), shape), stat, errmsg)
    else
      call report(c_reader_chunks(self%handle, name_of(variable), shape), stat, errmsg)
    end if
    chunks = lengths_of(shape)
  end function

  subroutine get_piece(self, variable, given, stat, errmsg)
    class(slabio_file), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    type(piece), intent(in) :: given
    include 'status.inc'
    if (self%writes()) then
      call hand_over(given, variable, c_writer_get_view, self%handle, stat=stat, errmsg=errmsg)
    else
      call hand_over(given, variable, c_reader_get_view, self%handle, stat=stat, errmsg=errmsg)
    end if
  end subroutine

!#each type
  subroutine get_@name@(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    @declaration@, intent(inout), target :: values(..)
    class(slabio_file), intent(in) :: self
    include 'selection.inc'
    include 'status.inc'
    integer, intent(in), optional :: missing
    type(piece) :: own
    own = piece_of(variable, layout_of(values, @type@, storage_size(values, int64)/8), &
                   start, count, stride, box, map, step)
    if (present(missing)) own%selection%fill_missing = missing == slabio_missing_fill
    call get_piece(self, variable, own, stat, errmsg)
  end subroutine

!#end
end module
