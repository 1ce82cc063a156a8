!> How a failure gets to `stat` and `errmsg`, or stops the job.
module slabio_outcomes
  use, intrinsic :: iso_c_binding
  use slabio_c_api
  use slabio_constants, only: slabio_ok, slabio_error_invalid_argument
  use slabio_texts, only: c_text, text_at
  implicit none (type, external)
  private
  public :: outcome, report

  !> The first failure among the steps of a call.
  type :: outcome
    integer :: status = slabio_ok
    character(:), allocatable :: message
  contains
    procedure :: ok
    procedure :: note
    procedure :: refuse
    procedure :: report => report_outcome
  end type

contains

  pure logical function ok(self)
    class(outcome), intent(in) :: self
    ok = self%status == slabio_ok
  end function

  !> Takes the status of a C function.
  subroutine note(self, status)
    class(outcome), intent(inout) :: self
    integer(c_int), intent(in) :: status
    if (status == slabio_ok .or. .not. self%ok()) return
    self%status = status
    self%message = text_at(c_last_error())
  end subroutine

  subroutine refuse(self, message)
    class(outcome), intent(inout) :: self
    character(*), intent(in) :: message
    if (.not. self%ok()) return
    self%status = slabio_error_invalid_argument
    self%message = message
  end subroutine

  !> As with ALLOCATE, `errmsg` changes only on a failure, and does not prevent the stop.
  subroutine report_outcome(self, stat, errmsg)
    class(outcome), intent(in) :: self
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    if (present(stat)) stat = self%status
    if (self%ok()) return
    if (present(errmsg)) errmsg = self%message
    if (.not. present(stat)) call c_fortran_stop(c_text(self%message))
  end subroutine

  !> For a call that is one C function.
  subroutine report(status, stat, errmsg)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(*), intent(inout), optional :: errmsg
    type(outcome) :: result
    call result%note(status)
    call result%report(stat, errmsg)
  end subroutine

end module
