!> A window's puts, gets and accumulates.
module slabio_windows
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_boxes, only: slabio_box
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
    procedure, private :: put_int8, put_int16, put_int32, put_int64, &
      put_real32, put_real64, put_complex, put_double_complex
    generic :: put_deferred => put_int8, put_int16, put_int32, put_int64, &
      put_real32, put_real64, put_complex, put_double_complex
    procedure, private :: accumulate_int8, accumulate_int16, accumulate_int32, accumulate_int64, &
      accumulate_real32, accumulate_real64, accumulate_complex, accumulate_double_complex
    generic :: accumulate_deferred => accumulate_int8, accumulate_int16, accumulate_int32, accumulate_int64, &
      accumulate_real32, accumulate_real64, accumulate_complex, accumulate_double_complex
    procedure, private :: get_int8, get_int16, get_int32, get_int64, &
      get_real32, get_real64, get_complex, get_double_complex
    generic :: get => get_int8, get_int16, get_int32, get_int64, &
      get_real32, get_real64, get_complex, get_double_complex
  end type

  abstract interface
    integer(c_int) function copying_call(window, neighbour, box, view) bind(c)
      import
      type(c_ptr), value :: window, view
      type(c_neighbour), value :: neighbour
      type(slabio_box), intent(in) :: box
    end function

    integer(c_int) function combining_call(window, neighbour, box, view, op) bind(c)
      import
      type(c_ptr), value :: window, view
      type(c_neighbour), value :: neighbour
      type(slabio_box), intent(in) :: box
      integer(c_int), value :: op
    end function
  end interface

  ! gfortran 12 forgets VALUE from the second call on of a function that is declared like this, so they are passed on.
  procedure(copying_call), bind(c) :: slabio_window_put, slabio_window_put_deferred, slabio_window_get
  procedure(combining_call), bind(c) :: slabio_window_accumulate, slabio_window_accumulate_deferred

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
    procedure(copying_call) :: c_call
    include 'window_call.inc'
    view = view_of(own%layout, stream, own%result)
    if (own%result%ok()) call own%result%note(c_call(self%handle, for_c(neighbour), own%selection%box, view))
    call slabio_view_free(view)
    call own%result%report(stat, errmsg)
  end subroutine

  subroutine combine(self, neighbour, own, c_call, op, stream, stat, errmsg)
    procedure(combining_call) :: c_call
    type(slabio_operation), intent(in), optional :: op
    include 'window_call.inc'
    if (builtin_of(op) < 0) call own%result%refuse('a window has only the built-in operations')
    view = view_of(own%layout, stream, own%result)
    if (own%result%ok()) call own%result%note(c_call(self%handle, for_c(neighbour), own%selection%box, view, builtin_of(op)))
    call slabio_view_free(view)
    call own%result%report(stat, errmsg)
  end subroutine

  !> The values are copied, so they are free again on return.
  subroutine put(self, neighbour, values, start, count, box, stream, stat, errmsg)
    type(*), intent(in), target :: values(..)
    type(c_ptr), intent(in), optional :: stream
    include 'transfer.inc'
    own = piece_of_numbers(as_variable(self, neighbour), values, start, count, box)
    call copy(self, neighbour, own, slabio_window_put, stream, stat, errmsg)
  end subroutine

  !> The same, but combines them with what is there: by default, it adds them.
  subroutine accumulate(self, neighbour, values, op, start, count, box, stream, stat, errmsg)
    type(*), intent(in), target :: values(..)
    type(slabio_operation), intent(in), optional :: op
    type(c_ptr), intent(in), optional :: stream
    include 'transfer.inc'
    own = piece_of_numbers(as_variable(self, neighbour), values, start, count, box)
    call combine(self, neighbour, own, slabio_window_accumulate, op, stream, stat, errmsg)
  end subroutine

  subroutine put_int8(self, neighbour, values, start, count, box, stat, errmsg)
    integer(int8), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int8
    include 'window_put.inc'
  end subroutine

  subroutine put_int16(self, neighbour, values, start, count, box, stat, errmsg)
    integer(int16), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int16
    include 'window_put.inc'
  end subroutine

  subroutine put_int32(self, neighbour, values, start, count, box, stat, errmsg)
    integer(int32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int32
    include 'window_put.inc'
  end subroutine

  subroutine put_int64(self, neighbour, values, start, count, box, stat, errmsg)
    integer(int64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int64
    include 'window_put.inc'
  end subroutine

  subroutine put_real32(self, neighbour, values, start, count, box, stat, errmsg)
    real(real32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_float32
    include 'window_put.inc'
  end subroutine

  subroutine put_real64(self, neighbour, values, start, count, box, stat, errmsg)
    real(real64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_float64
    include 'window_put.inc'
  end subroutine

  subroutine put_complex(self, neighbour, values, start, count, box, stat, errmsg)
    complex(real32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_complex64
    include 'window_put.inc'
  end subroutine

  subroutine put_double_complex(self, neighbour, values, start, count, box, stat, errmsg)
    complex(real64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_complex128
    include 'window_put.inc'
  end subroutine

  subroutine accumulate_int8(self, neighbour, values, op, start, count, box, stat, errmsg)
    integer(int8), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int8
    include 'window_accumulate.inc'
  end subroutine

  subroutine accumulate_int16(self, neighbour, values, op, start, count, box, stat, errmsg)
    integer(int16), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int16
    include 'window_accumulate.inc'
  end subroutine

  subroutine accumulate_int32(self, neighbour, values, op, start, count, box, stat, errmsg)
    integer(int32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int32
    include 'window_accumulate.inc'
  end subroutine

  subroutine accumulate_int64(self, neighbour, values, op, start, count, box, stat, errmsg)
    integer(int64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int64
    include 'window_accumulate.inc'
  end subroutine

  subroutine accumulate_real32(self, neighbour, values, op, start, count, box, stat, errmsg)
    real(real32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_float32
    include 'window_accumulate.inc'
  end subroutine

  subroutine accumulate_real64(self, neighbour, values, op, start, count, box, stat, errmsg)
    real(real64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_float64
    include 'window_accumulate.inc'
  end subroutine

  subroutine accumulate_complex(self, neighbour, values, op, start, count, box, stat, errmsg)
    complex(real32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_complex64
    include 'window_accumulate.inc'
  end subroutine

  subroutine accumulate_double_complex(self, neighbour, values, op, start, count, box, stat, errmsg)
    complex(real64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_complex128
    include 'window_accumulate.inc'
  end subroutine

  subroutine get_int8(self, neighbour, values, start, count, box, stat, errmsg)
    integer(int8), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int8
    include 'window_get.inc'
  end subroutine

  subroutine get_int16(self, neighbour, values, start, count, box, stat, errmsg)
    integer(int16), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int16
    include 'window_get.inc'
  end subroutine

  subroutine get_int32(self, neighbour, values, start, count, box, stat, errmsg)
    integer(int32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int32
    include 'window_get.inc'
  end subroutine

  subroutine get_int64(self, neighbour, values, start, count, box, stat, errmsg)
    integer(int64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int64
    include 'window_get.inc'
  end subroutine

  subroutine get_real32(self, neighbour, values, start, count, box, stat, errmsg)
    real(real32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_float32
    include 'window_get.inc'
  end subroutine

  subroutine get_real64(self, neighbour, values, start, count, box, stat, errmsg)
    real(real64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_float64
    include 'window_get.inc'
  end subroutine

  subroutine get_complex(self, neighbour, values, start, count, box, stat, errmsg)
    complex(real32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_complex64
    include 'window_get.inc'
  end subroutine

  subroutine get_double_complex(self, neighbour, values, start, count, box, stat, errmsg)
    complex(real64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_complex128
    include 'window_get.inc'
  end subroutine

end module
