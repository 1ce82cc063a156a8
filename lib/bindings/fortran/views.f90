!> Arrays as C's views.
module slabio_views
  use, intrinsic :: iso_c_binding
  use slabio_c_api
  use slabio_descriptors, only: array_layout
  use slabio_outcomes, only: outcome
  implicit none (type, external)
  private
  public :: check_layout, view_of

contains

  subroutine check_layout(layout, result)
    type(array_layout), intent(in) :: layout
    type(outcome), intent(inout) :: result
    if (layout%type < 0) then
      call result%refuse('the compiler passed whole elements for a part of each; use a pointer to that part')
    end if
    if (any(layout%lengths(:layout%dimensions) < 0)) then
      call result%refuse('an assumed-size array has no shape; give a section of it')
    end if
  end subroutine

  !> For `c_view_free`. After any failure it is null, and a collective call with that fails on all ranks.
  type(c_ptr) function view_of(layout, stream, result) result(view)
    type(array_layout), intent(in) :: layout
    type(c_ptr), intent(in), optional :: stream
    type(outcome), intent(inout) :: result
    integer :: last
    view = c_null_ptr
    if (.not. result%ok()) return
    last = layout%dimensions
    call result%note(c_view_strided(layout%type, layout%address, last, layout%lengths(last:1:-1), &
                                         layout%strides(last:1:-1), view))
    if (present(stream)) call result%note(c_view_on_device(view, stream))
    if (result%ok()) return
    call c_view_free(view)
    view = c_null_ptr
  end function

end module
