!> What a writer and a reader both do. None of it communicates.
module slabio_files
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_arguments, only: c_shape, lengths_of
  use slabio_boxes, only: slabio_box, take_boxes
  use slabio_constants
  use slabio_maps, only: slabio_map
  use slabio_outcomes, only: report
  use slabio_pieces
  use slabio_variables, only: slabio_variable, name_of
  implicit none (type, external)
  private
  public :: boxes_call, list_boxes

  type, abstract, public :: slabio_file
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure(answer), deferred, nopass :: writes
    procedure :: is_open
    procedure, private :: get_int8, get_int16, get_int32, get_int64, &
      get_real32, get_real64, get_complex, get_double_complex, get_text, get_logical, get_c_bool
    generic :: get => get_int8, get_int16, get_int32, get_int64, &
      get_real32, get_real64, get_complex, get_double_complex, get_text, get_logical, get_c_bool
    procedure :: missing
    procedure :: is_written
    procedure :: chunks
  end type

  abstract interface
    pure logical function answer()
    end function

    integer(c_int) function boxes_call(handle, variable, box, list, count) bind(c)
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: variable(*)
      type(slabio_box), intent(in), optional :: box
      type(c_ptr), intent(inout) :: list
      integer(c_size_t), intent(inout) :: count
    end function

    integer(c_int) function chunks_call(handle, variable, chunks) bind(c)
      import
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: variable(*)
      type(c_shape), intent(inout) :: chunks
    end function
  end interface

  procedure(piece_call), bind(c) :: slabio_writer_get_view, slabio_reader_get_view
  procedure(boxes_call), bind(c) :: slabio_writer_missing, slabio_reader_missing
  procedure(chunks_call), bind(c) :: slabio_writer_chunks, slabio_reader_chunks

contains

  pure logical function is_open(self)
    class(slabio_file), intent(in) :: self
    is_open = c_associated(self%handle)
  end function

  subroutine list_boxes(c_call, handle, variable, box, boxes, stat, errmsg)
    procedure(boxes_call) :: c_call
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
      call list_boxes(slabio_writer_missing, self%handle, variable, box, boxes, stat, errmsg)
    else
      call list_boxes(slabio_reader_missing, self%handle, variable, box, boxes, stat, errmsg)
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
      call report(slabio_writer_chunks(self%handle, name_of(variable), shape), stat, errmsg)
    else
      call report(slabio_reader_chunks(self%handle, name_of(variable), shape), stat, errmsg)
    end if
    chunks = lengths_of(shape)
  end function

  subroutine get_piece(self, variable, given, stat, errmsg)
    class(slabio_file), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    type(piece), intent(in) :: given
    include 'status.inc'
    if (self%writes()) then
      call hand_over(given, variable, slabio_writer_get_view, self%handle, stat=stat, errmsg=errmsg)
    else
      call hand_over(given, variable, slabio_reader_get_view, self%handle, stat=stat, errmsg=errmsg)
    end if
  end subroutine

  subroutine get_int8(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    integer(int8), intent(inout), target :: values(..)
    integer, parameter :: type = slabio_int8
    include 'get.inc'
  end subroutine

  subroutine get_int16(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    integer(int16), intent(inout), target :: values(..)
    integer, parameter :: type = slabio_int16
    include 'get.inc'
  end subroutine

  subroutine get_int32(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    integer(int32), intent(inout), target :: values(..)
    integer, parameter :: type = slabio_int32
    include 'get.inc'
  end subroutine

  subroutine get_int64(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    integer(int64), intent(inout), target :: values(..)
    integer, parameter :: type = slabio_int64
    include 'get.inc'
  end subroutine

  subroutine get_real32(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    real(real32), intent(inout), target :: values(..)
    integer, parameter :: type = slabio_float32
    include 'get.inc'
  end subroutine

  subroutine get_real64(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    real(real64), intent(inout), target :: values(..)
    integer, parameter :: type = slabio_float64
    include 'get.inc'
  end subroutine

  subroutine get_complex(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    complex(real32), intent(inout), target :: values(..)
    integer, parameter :: type = slabio_complex64
    include 'get.inc'
  end subroutine

  subroutine get_double_complex(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    complex(real64), intent(inout), target :: values(..)
    integer, parameter :: type = slabio_complex128
    include 'get.inc'
  end subroutine

  subroutine get_text(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    character(*), intent(inout), target :: values(..)
    integer, parameter :: type = slabio_char
    include 'get.inc'
  end subroutine

  subroutine get_logical(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    logical, intent(inout), target :: values(..)
    integer, parameter :: type = default_logical_type
    include 'get.inc'
  end subroutine

  subroutine get_c_bool(self, variable, values, start, count, stride, box, map, step, stat, errmsg, missing)
    logical(c_bool), intent(inout), target :: values(..)
    integer, parameter :: type = c_bool_type
    include 'get.inc'
  end subroutine

end module
