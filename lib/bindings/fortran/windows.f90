!> A window's puts, gets and accumulates.
module slabio_windows
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_boxes, only: slabio_box
  use slabio_c_api
  use slabio_constants
  use slabio_neighbourhoods
  use slabio_operations, only: slabio_operation, builtin_of
  use slabio_pieces, only: layout_of, piece, piece_of, piece_of_numbers
  use slabio_variables, only: slabio_variable
  use slabio_views
  use slabio_window_cells, only: slabio_cells
  implicit none (type, external)
  private

  !> An array on each rank, which its neighbours can put to, get from and accumulate to. Those take effect in the next
  !> fence. `create`, `get` and the deferred calls refer to the program's arrays, so they compile only with pointers and
  !> targets.
  type, extends(slabio_cells), public :: slabio_window
  contains
    procedure :: put
    procedure :: accumulate
!#each number
    procedure, private :: put_@name@
    generic :: put_deferred => put_@name@
!#end
!#each number
    procedure, private :: accumulate_@name@
    generic :: accumulate_deferred => accumulate_@name@
!#end
!#each number
    procedure, private :: get_@name@
    generic :: get => get_@name@
!#end
  end type

contains

  !> Cells are selected as a variable's are.
  type(slabio_variable) function as_variable(self, neighbour) result(variable)
    class(slabio_window), intent(in) :: self
    type(slabio_neighbour), intent(in) :: neighbour
    integer :: ignored  ! The transfer reports it.
    variable%name = 'window'
    variable%type = self%type
    variable%type_given = .true.
    allocate (variable%shape, source=self%shape(neighbour, ignored))
  end function

  !> Makes the C call of a put or a get.
  subroutine copy(self, neighbour, own, c_call, stream, stat, errmsg)
    procedure(c_window_put) :: c_call
    include 'window_call.inc'
    view = view_of(own%layout, stream, own%result)
    if (own%result%ok()) call own%result%note(c_call(self%handle, for_c(neighbour), own%selection%box, view))
    call c_view_free(view)
    call own%result%report(stat, errmsg)
  end subroutine

  subroutine combine(self, neighbour, own, c_call, op, stream, stat, errmsg)
    procedure(c_window_accumulate) :: c_call
    type(slabio_operation), intent(in), optional :: op
    include 'window_call.inc'
    if (builtin_of(op) < 0) call own%result%refuse('a window has only the built-in operations')
    view = view_of(own%layout, stream, own%result)
    if (own%result%ok()) call own%result%note(c_call(self%handle, for_c(neighbour), own%selection%box, view, builtin_of(op)))
    call c_view_free(view)
    call own%result%report(stat, errmsg)
  end subroutine

  !> The values are copied, so they are free again on return.
  subroutine put(self, neighbour, values, start, count, box, stream, stat, errmsg)
    type(*), intent(in), target :: values(..)
    type(c_ptr), intent(in), optional :: stream
    include 'transfer.inc'
    own = piece_of_numbers(as_variable(self, neighbour), values, start, count, box)
    call copy(self, neighbour, own, c_window_put, stream, stat, errmsg)
  end subroutine

  !> The same, but combines them with what is there: by default, it adds them.
  subroutine accumulate(self, neighbour, values, op, start, count, box, stream, stat, errmsg)
    type(*), intent(in), target :: values(..)
    type(slabio_operation), intent(in), optional :: op
    type(c_ptr), intent(in), optional :: stream
    include 'transfer.inc'
    own = piece_of_numbers(as_variable(self, neighbour), values, start, count, box)
    call combine(self, neighbour, own, c_window_accumulate, op, stream, stat, errmsg)
  end subroutine

!#each number
  subroutine put_@name@(self, neighbour, values, start, count, box, stat, errmsg)
    @declaration@, intent(in), pointer :: values(..)
    integer, parameter :: type = @type@
    include 'window_pointer.inc'
    call copy(self, neighbour, own, c_window_put_deferred, stat=stat, errmsg=errmsg)
  end subroutine

!#end
!#each number
  subroutine accumulate_@name@(self, neighbour, values, op, start, count, box, stat, errmsg)
    @declaration@, intent(in), pointer :: values(..)
    type(slabio_operation), intent(in), optional :: op
    integer, parameter :: type = @type@
    include 'window_pointer.inc'
    call combine(self, neighbour, own, c_window_accumulate_deferred, op, stat=stat, errmsg=errmsg)
  end subroutine

!#end
!#each number
  subroutine get_@name@(self, neighbour, values, start, count, box, stat, errmsg)
    @declaration@, intent(in), pointer :: values(..)
    integer, parameter :: type = @type@
    include 'window_pointer.inc'
    call copy(self, neighbour, own, c_window_get, stat=stat, errmsg=errmsg)
  end subroutine

!#end
end module
