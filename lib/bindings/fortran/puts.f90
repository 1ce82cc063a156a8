!> The part of a writer that takes values from one rank. Only the put of a planned box can communicate.
module slabio_puts
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_boxes, only: slabio_box
  use slabio_constants
  use slabio_files, only: slabio_file
  use slabio_maps, only: slabio_map
  use slabio_outcomes, only: outcome, report
  use slabio_pieces
  use slabio_variables, only: slabio_variable, name_of
  implicit none (type, external)
  private

  !> Room in a writer's buffer. Give it a shape with `c_f_pointer`, set every element, and put it.
  type, public :: slabio_span
    type(c_ptr) :: handle = c_null_ptr
    type(c_ptr) :: address = c_null_ptr
    integer(c_size_t) :: size = 0  !< in elements
  contains
    procedure :: free => free_span
  end type

  type, abstract, extends(slabio_file), public :: slabio_putter
  contains
    procedure, private :: put_span, put_int8, put_int16, put_int32, put_int64, &
      put_real32, put_real64, put_complex, put_double_complex, put_text, put_logical, put_c_bool
    generic :: put => put_span, put_int8, put_int16, put_int32, put_int64, &
      put_real32, put_real64, put_complex, put_double_complex, put_text, put_logical, put_c_bool
    procedure :: span
  end type

  procedure(piece_call), bind(c) :: slabio_writer_put_view

  interface
    integer(c_int) function slabio_writer_span(writer, variable, selection, span, values, count) bind(c)
      import
      type(c_ptr), value :: writer
      character(kind=c_char), intent(in) :: variable(*)
      type(c_selection), intent(in) :: selection
      type(c_ptr), intent(inout) :: span, values
      integer(c_size_t), intent(inout) :: count
    end function

    integer(c_int) function slabio_writer_put_span(writer, span) bind(c)
      import
      type(c_ptr), value :: writer, span
    end function

    subroutine slabio_span_free(span) bind(c)
      import
      type(c_ptr), value :: span
    end subroutine
  end interface

contains

  !> With no cells given, for the whole variable or all of its step.
  type(slabio_span) function span(self, variable, start, count, stride, box, map, step, stat, errmsg)
    class(slabio_putter), intent(in) :: self
    include 'selection.inc'
    include 'status.inc'
    type(outcome) :: result
    type(c_selection) :: selection
    integer(int64), allocatable :: lengths(:)
    span = slabio_span()
    allocate (lengths(0))
    if (allocated(variable%shape)) lengths = variable%shape(:size(variable%shape) - merge(1, 0, variable%has_steps))
    if (present(start) .and. .not. present(count)) call result%refuse('a span with a start needs a count')
    selection = selection_of(variable, lengths, start, count, stride, box, map, step, result)
    if (result%ok()) then
      call result%note(slabio_writer_span(self%handle, name_of(variable), selection, span%handle, span%address, &
                                          span%size))
    end if
    call result%report(stat, errmsg)
  end function

  subroutine put_span(self, span, stat, errmsg)
    class(slabio_putter), intent(in) :: self
    type(slabio_span), intent(inout) :: span
    include 'status.inc'
    integer(c_int) :: status
    status = slabio_writer_put_span(self%handle, span%handle)
    if (status == 0) span = slabio_span()
    call report(status, stat, errmsg)
  end subroutine

  !> Stores nothing.
  subroutine free_span(self)
    class(slabio_span), intent(inout) :: self
    call slabio_span_free(self%handle)
    self%handle = c_null_ptr
    self%address = c_null_ptr
    self%size = 0
  end subroutine

  subroutine put_int8(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    integer(int8), intent(in), target :: values(..)
    integer, parameter :: type = slabio_int8
    include 'put.inc'
  end subroutine

  subroutine put_int16(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    integer(int16), intent(in), target :: values(..)
    integer, parameter :: type = slabio_int16
    include 'put.inc'
  end subroutine

  subroutine put_int32(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    integer(int32), intent(in), target :: values(..)
    integer, parameter :: type = slabio_int32
    include 'put.inc'
  end subroutine

  subroutine put_int64(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    integer(int64), intent(in), target :: values(..)
    integer, parameter :: type = slabio_int64
    include 'put.inc'
  end subroutine

  subroutine put_real32(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    real(real32), intent(in), target :: values(..)
    integer, parameter :: type = slabio_float32
    include 'put.inc'
  end subroutine

  subroutine put_real64(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    real(real64), intent(in), target :: values(..)
    integer, parameter :: type = slabio_float64
    include 'put.inc'
  end subroutine

  subroutine put_complex(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    complex(real32), intent(in), target :: values(..)
    integer, parameter :: type = slabio_complex64
    include 'put.inc'
  end subroutine

  subroutine put_double_complex(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    complex(real64), intent(in), target :: values(..)
    integer, parameter :: type = slabio_complex128
    include 'put.inc'
  end subroutine

  subroutine put_text(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    character(*), intent(in), target :: values(..)
    integer, parameter :: type = slabio_char
    include 'put.inc'
  end subroutine

  subroutine put_logical(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    logical, intent(in), target :: values(..)
    integer, parameter :: type = default_logical_type
    include 'put.inc'
  end subroutine

  subroutine put_c_bool(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    logical(c_bool), intent(in), target :: values(..)
    integer, parameter :: type = c_bool_type
    include 'put.inc'
  end subroutine

end module
