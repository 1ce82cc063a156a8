!> Windows on a neighbourhood.
module slabio_windows
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_arguments
  use slabio_boxes, only: slabio_box
  use slabio_constants
  use slabio_neighbourhoods
  use slabio_operations, only: slabio_operation, builtin_of
  use slabio_outcomes, only: outcome, report
  use slabio_pieces, only: piece, piece_of, piece_of_numbers
  use slabio_variables, only: slabio_variable
  use slabio_views
  implicit none (type, external)
  private

  !> An array on each rank, which its neighbours can put to, get from and accumulate to. Those take effect in the next
  !> fence. `create` and `get` refer to the program's arrays, so they compile only with pointers and targets.
  type, public :: slabio_window
    type(c_ptr) :: handle = c_null_ptr
    type(c_ptr) :: address = c_null_ptr  !< of this rank's cells, for `c_f_pointer`
    integer :: type = -1
  contains
    procedure :: allocate => allocate_window
    procedure, private :: create_int8, create_int16, create_int32, create_int64, &
      create_real32, create_real64, create_complex, create_double_complex
    generic :: create => create_int8, create_int16, create_int32, create_int64, &
      create_real32, create_real64, create_complex, create_double_complex
    procedure :: shape => shape_at
    procedure :: put
    procedure :: accumulate
    procedure, private :: get_int8, get_int16, get_int32, get_int64, &
      get_real32, get_real64, get_complex, get_double_complex
    generic :: get => get_int8, get_int16, get_int32, get_int64, &
      get_real32, get_real64, get_complex, get_double_complex
    procedure :: fence
    procedure :: close
  end type

  abstract interface
    integer(c_int) function window_call(window) bind(c)
      import
      type(c_ptr), value :: window
    end function

    integer(c_int) function transfer_call(window, neighbour, box, view) bind(c)
      import
      type(c_ptr), value :: window, view
      type(c_neighbour), value :: neighbour
      type(slabio_box), intent(in) :: box
    end function
  end interface

  ! gfortran 12 forgets VALUE from the second call on of a function that is declared like this.
  procedure(window_call), bind(c) :: slabio_window_fence, slabio_window_close
  procedure(transfer_call), bind(c) :: slabio_window_put, slabio_window_get

  interface
    integer(c_int) function slabio_window_allocate(neighbourhood, order, type, shape, window) bind(c)
      import
      type(c_ptr), value :: neighbourhood
      integer(c_int), value :: order, type
      type(c_shape), intent(in) :: shape
      type(c_ptr), intent(inout) :: window
    end function

    integer(c_int) function slabio_window_create(neighbourhood, order, memory, shape, window) bind(c)
      import
      type(c_ptr), value :: neighbourhood, memory
      integer(c_int), value :: order
      type(c_shape), intent(in) :: shape
      type(c_ptr), intent(inout) :: window
    end function

    integer(c_int) function slabio_window_data(window, cells) bind(c)
      import
      type(c_ptr), value :: window
      type(c_ptr), intent(inout) :: cells
    end function

    integer(c_int) function slabio_window_shape(window, neighbour, shape) bind(c)
      import
      type(c_ptr), value :: window
      type(c_neighbour), value :: neighbour
      type(c_shape), intent(inout) :: shape
    end function

    integer(c_int) function slabio_window_accumulate(window, neighbour, box, view, op) bind(c)
      import
      type(c_ptr), value :: window, view
      type(c_neighbour), value :: neighbour
      type(slabio_box), intent(in) :: box
      integer(c_int), value :: op
    end function
  end interface

contains

  !> Collective. In memory of its own, which starts as zeros. A window that is open is closed first.
  subroutine allocate_window(self, neighbourhood, type, shape, stat, errmsg)
    class(slabio_window), intent(inout) :: self
    type(slabio_neighbourhood), intent(in) :: neighbourhood
    integer, intent(in) :: type
    type(*), intent(in) :: shape(..)
    include 'status.inc'
    type(outcome) :: result
    type(c_shape) :: own
    call let_go(self, result)
    own = shape_of(shape, 'shape', result)
    ! All ranks refuse the type -1 together.
    call result%note(slabio_window_allocate(neighbourhood%handle, fortran_order, merge(type, -1, result%ok()), own, &
                                            self%handle))
    call describe(self, type, result)
    call result%report(stat, errmsg)
  end subroutine

  !> Collective. In the program's array, which is contiguous and outlives the window.
  subroutine create_in(self, neighbourhood, layout, result)
    class(slabio_window), intent(inout) :: self
    type(slabio_neighbourhood), intent(in) :: neighbourhood
    type(array_layout), intent(in) :: layout
    type(outcome), intent(inout) :: result
    type(c_ptr) :: view
    type(c_shape) :: shape
    call let_go(self, result)
    if (result%ok()) then
      call check_layout(layout, result)
      shape = shape_of(layout%lengths(:layout%dimensions), 'shape', result)
    end if
    view = view_of(layout, result=result)
    call result%note(slabio_window_create(neighbourhood%handle, fortran_order, view, shape, self%handle))
    call slabio_view_free(view)
    call describe(self, layout%type, result)
  end subroutine

  subroutine describe(self, type, result)
    class(slabio_window), intent(inout) :: self
    integer, intent(in) :: type
    type(outcome), intent(inout) :: result
    if (.not. result%ok()) return
    self%type = type
    call result%note(slabio_window_data(self%handle, self%address))
  end subroutine

  !> That of a neighbour's cells.
  function shape_at(self, neighbour, stat, errmsg) result(lengths)
    class(slabio_window), intent(in) :: self
    type(slabio_neighbour), intent(in) :: neighbour
    include 'status.inc'
    integer(int64), allocatable :: lengths(:)
    type(c_shape) :: own
    call report(slabio_window_shape(self%handle, for_c(neighbour), own), stat, errmsg)
    lengths = lengths_of(own)
  end function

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
    class(slabio_window), intent(in) :: self
    type(slabio_neighbour), intent(in) :: neighbour
    type(piece), intent(inout) :: own
    procedure(transfer_call) :: c_call
    type(c_ptr), intent(in), optional :: stream
    include 'status.inc'
    type(c_ptr) :: view
    view = view_of(own%layout, stream, own%result)
    if (own%result%ok()) call own%result%note(c_call(self%handle, for_c(neighbour), own%selection%box, view))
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
    type(c_ptr) :: view
    own = piece_of_numbers(as_variable(self, neighbour), values, start, count, box)
    if (builtin_of(op) < 0) call own%result%refuse('a window has only the built-in operations')
    view = view_of(own%layout, stream, own%result)
    if (own%result%ok()) then
      call own%result%note(slabio_window_accumulate(self%handle, for_c(neighbour), own%selection%box, view, builtin_of(op)))
    end if
    call slabio_view_free(view)
    call own%result%report(stat, errmsg)
  end subroutine

  !> With the neighbours, and no other rank.
  subroutine fence(self, stat, errmsg)
    class(slabio_window), intent(in) :: self
    include 'status.inc'
    call report(slabio_window_fence(self%handle), stat, errmsg)
  end subroutine

  !> Collective. On a window that is not open it does nothing.
  subroutine close(self, stat, errmsg)
    class(slabio_window), intent(inout) :: self
    include 'status.inc'
    type(outcome) :: result
    call let_go(self, result)
    call result%report(stat, errmsg)
  end subroutine

  subroutine let_go(self, result)
    class(slabio_window), intent(inout) :: self
    type(outcome), intent(inout) :: result
    if (c_associated(self%handle)) call result%note(slabio_window_close(self%handle))
    self%handle = c_null_ptr
    self%address = c_null_ptr
    self%type = -1
  end subroutine

  subroutine create_int8(self, neighbourhood, cells, stat, errmsg)
    integer(int8), intent(in), pointer :: cells(..)
    integer, parameter :: type = slabio_int8
    include 'window_create.inc'
  end subroutine

  subroutine create_int16(self, neighbourhood, cells, stat, errmsg)
    integer(int16), intent(in), pointer :: cells(..)
    integer, parameter :: type = slabio_int16
    include 'window_create.inc'
  end subroutine

  subroutine create_int32(self, neighbourhood, cells, stat, errmsg)
    integer(int32), intent(in), pointer :: cells(..)
    integer, parameter :: type = slabio_int32
    include 'window_create.inc'
  end subroutine

  subroutine create_int64(self, neighbourhood, cells, stat, errmsg)
    integer(int64), intent(in), pointer :: cells(..)
    integer, parameter :: type = slabio_int64
    include 'window_create.inc'
  end subroutine

  subroutine create_real32(self, neighbourhood, cells, stat, errmsg)
    real(real32), intent(in), pointer :: cells(..)
    integer, parameter :: type = slabio_float32
    include 'window_create.inc'
  end subroutine

  subroutine create_real64(self, neighbourhood, cells, stat, errmsg)
    real(real64), intent(in), pointer :: cells(..)
    integer, parameter :: type = slabio_float64
    include 'window_create.inc'
  end subroutine

  subroutine create_complex(self, neighbourhood, cells, stat, errmsg)
    complex(real32), intent(in), pointer :: cells(..)
    integer, parameter :: type = slabio_complex64
    include 'window_create.inc'
  end subroutine

  subroutine create_double_complex(self, neighbourhood, cells, stat, errmsg)
    complex(real64), intent(in), pointer :: cells(..)
    integer, parameter :: type = slabio_complex128
    include 'window_create.inc'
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
