!> The part of a writer that takes values from one rank. Only the put of a planned box can communicate.
module slabio_puts
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_boxes, only: slabio_box
  use slabio_c_api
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
    procedure, private :: put_span
    generic :: put => put_span
!#each type
    procedure, private :: put_@name@
    generic :: put => put_@name@
!#end
    procedure :: span
  end type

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
      call result%note(c_writer_span(self%handle, name_of(variable), selection, span%handle, span%address, &
                                          span%size))
    end if
    call result%report(stat, errmsg)
  end function

  subroutine put_span(self, span, stat, errmsg)
    class(slabio_putter), intent(in) :: self
    type(slabio_span), intent(inout) :: span
    include 'status.inc'
    integer(c_int) :: status
    status = c_writer_put_span(self%handle, span%handle)
    if (status == 0) span = slabio_span()
    call report(status, stat, errmsg)
  end subroutine

  !> Stores nothing.
  subroutine free_span(self)
    class(slabio_span), intent(inout) :: self
    call c_span_free(self%handle)
    self%handle = c_null_ptr
    self%address = c_null_ptr
    self%size = 0
  end subroutine

!#each type
  subroutine put_@name@(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    @declaration@, intent(in), target :: values(..)
    class(slabio_putter), intent(in) :: self
    include 'selection.inc'
    type(c_ptr), intent(in), optional :: stream
    include 'status.inc'
    call hand_over(piece_of(variable, layout_of(values, @type@, storage_size(values, int64)/8), &
                            start, count, stride, box, map, step), variable, c_writer_put_view, self%handle, stream, stat, errmsg)
  end subroutine

!#end
end module
