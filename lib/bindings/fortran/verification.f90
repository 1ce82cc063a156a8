!> Checking a file against its checksums.
module slabio_verifications
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: communicator_of
  use slabio_boxes, only: slabio_box
  use slabio_c_api
  use slabio_outcomes, only: outcome
  use slabio_texts, only: c_text, text_at
  implicit none (type, external)
  private
  public :: slabio_verify

  type, public :: slabio_flaw
    integer :: kind = 0
    character(:), allocatable :: variable, cause
    type(slabio_box) :: box
    integer(c_int64_t) :: cells = 0
  end type

  type, public :: slabio_verification
    type(slabio_flaw), allocatable :: flaws(:)
    integer(c_int64_t) :: checked_cells = 0, unchecked_cells = 0
  end type

  !> Collective. Flaws are no failure of the call.
  interface slabio_verify
    module procedure verify_file
  end interface

contains

  subroutine verify_file(comm, path, verification, stat, errmsg)
    type(*), intent(in) :: comm(..)
    character(*), intent(in) :: path
    type(slabio_verification), intent(out) :: verification
    include 'status.inc'
    type(c_verification) :: own
    type(c_flaw), pointer :: flaws(:)
    integer(c_size_t) :: i
    type(outcome) :: result
    integer(c_int64_t) :: own_comm
    own_comm = communicator_of(comm, 'comm', result)
    if (result%ok()) call result%note(c_fortran_verify(own_comm, c_text(path), own))
    call result%report(stat, errmsg)
    verification%checked_cells = own%checked_cells
    verification%unchecked_cells = own%unchecked_cells
    call c_f_pointer(own%flaws, flaws, [own%flaw_count])
    allocate (verification%flaws(own%flaw_count))
    do i = 1, own%flaw_count
      verification%flaws(i)%kind = flaws(i)%kind
      verification%flaws(i)%variable = text_at(flaws(i)%variable)
      verification%flaws(i)%cause = text_at(flaws(i)%cause)
      verification%flaws(i)%box = flaws(i)%box
      verification%flaws(i)%cells = flaws(i)%cells
    end do
    call c_free(own%flaws)
  end subroutine

end module
