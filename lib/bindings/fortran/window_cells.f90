!> The part of a window that has its cells, and all its calls that communicate.
module slabio_window_cells
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_arguments
  use slabio_constants
  use slabio_descriptors, only: array_layout, layout_of
  use slabio_neighbourhoods
  use slabio_outcomes, only: outcome, report
  use slabio_views
  implicit none (type, external)
  private

  type, abstract, public :: slabio_cells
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
    procedure :: fence
    procedure :: close
  end type

  abstract interface
    integer(c_int) function window_call(window) bind(c)
      import
      type(c_ptr), value :: window
    end function
  end interface

  procedure(window_call), bind(c) :: slabio_window_fence, slabio_window_close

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
  end interface

contains

  !> Collective. In memory of its own, which starts as zeros. A window that is open is closed first.
  subroutine allocate_window(self, neighbourhood, type, shape, stat, errmsg)
    class(slabio_cells), intent(inout) :: self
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
    class(slabio_cells), intent(inout) :: self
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
    class(slabio_cells), intent(inout) :: self
    integer, intent(in) :: type
    type(outcome), intent(inout) :: result
    if (.not. result%ok()) return
    self%type = type
    call result%note(slabio_window_data(self%handle, self%address))
  end subroutine

  !> That of a neighbour's cells.
  function shape_at(self, neighbour, stat, errmsg) result(lengths)
    class(slabio_cells), intent(in) :: self
    type(slabio_neighbour), intent(in) :: neighbour
    include 'status.inc'
    integer(int64), allocatable :: lengths(:)
    type(c_shape) :: own
    call report(slabio_window_shape(self%handle, for_c(neighbour), own), stat, errmsg)
    lengths = lengths_of(own)
  end function

  !> With the neighbours, and no other rank.
  subroutine fence(self, stat, errmsg)
    class(slabio_cells), intent(in) :: self
    include 'status.inc'
    call report(slabio_window_fence(self%handle), stat, errmsg)
  end subroutine

  !> Collective. On a window that is not open it does nothing.
  subroutine close(self, stat, errmsg)
    class(slabio_cells), intent(inout) :: self
    include 'status.inc'
    type(outcome) :: result
    call let_go(self, result)
    call result%report(stat, errmsg)
  end subroutine

  subroutine let_go(self, result)
    class(slabio_cells), intent(inout) :: self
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

end module
