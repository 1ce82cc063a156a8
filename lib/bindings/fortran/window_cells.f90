!> The part of a window that has its cells, and all its calls that communicate.
module slabio_window_cells
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_arguments
  use slabio_c_api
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
!#each number
    procedure, private :: create_@name@
    generic :: create => create_@name@
!#end
    procedure :: shape => shape_at
    procedure :: fence
    procedure :: close
  end type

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
    call result%note(c_window_allocate(neighbourhood%handle, fortran_order, merge(type, -1, result%ok()), own, &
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
    call result%note(c_window_create(neighbourhood%handle, fortran_order, view, shape, self%handle))
    call c_view_free(view)
    call describe(self, layout%type, result)
  end subroutine

  subroutine describe(self, type, result)
    class(slabio_cells), intent(inout) :: self
    integer, intent(in) :: type
    type(outcome), intent(inout) :: result
    if (.not. result%ok()) return
    self%type = type
    call result%note(c_window_data(self%handle, self%address))
  end subroutine

  !> That of a neighbour's cells.
  function shape_at(self, neighbour, stat, errmsg) result(lengths)
    class(slabio_cells), intent(in) :: self
    type(slabio_neighbour), intent(in) :: neighbour
    include 'status.inc'
    integer(int64), allocatable :: lengths(:)
    type(c_shape) :: own
    call report(c_window_shape(self%handle, for_c(neighbour), own), stat, errmsg)
    lengths = lengths_of(own)
  end function

  !> With the neighbours, and no other rank.
  subroutine fence(self, stat, errmsg)
    class(slabio_cells), intent(in) :: self
    include 'status.inc'
    call report(c_window_fence(self%handle), stat, errmsg)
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
    if (c_associated(self%handle)) call result%note(c_window_close(self%handle))
    self%handle = c_null_ptr
    self%address = c_null_ptr
    self%type = -1
  end subroutine

!#each number
  subroutine create_@name@(self, neighbourhood, cells, stat, errmsg)
    @declaration@, intent(in), pointer :: cells(..)
    class(slabio_cells), intent(inout) :: self
    type(slabio_neighbourhood), intent(in) :: neighbourhood
    include 'status.inc'
    type(outcome) :: result
    type(array_layout) :: layout
    if (associated(cells)) then
      layout = layout_of(cells, @type@, storage_size(cells, int64)/8)
    else
      call result%refuse('the pointer to its cells is not associated')
    end if
    call create_in(self, neighbourhood, layout, result)
    call result%report(stat, errmsg)
  end subroutine

!#end
end module
