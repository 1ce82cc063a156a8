! MPI's modules can be read only by the compiler that built them. For any other compiler, these two stand in for them
! in the examples and the tests, with just the calls that those make. Every call goes to the real MPI, through mpif.h.

module mpi
  implicit none
  include 'mpif.h'
end module

module mpi_f08
  use mpi, only: MPI_DOUBLE_PRECISION, MPI_IN_PLACE, MPI_INTEGER8, MPI_PROC_NULL, MPI_STATUS_IGNORE, MPI_SUM, &
    MPI_THREAD_FUNNELED, null_comm => MPI_COMM_NULL, self_comm => MPI_COMM_SELF, world_comm => MPI_COMM_WORLD
  use, intrinsic :: iso_fortran_env, only: int64, real64
  implicit none (type, external)
  private
  public :: MPI_IN_PLACE, MPI_INTEGER8, MPI_PROC_NULL, MPI_SUM, MPI_Init, MPI_Finalize, MPI_Comm_rank, MPI_Comm_size, &
    MPI_Comm_free, MPI_Cart_create, MPI_Allreduce, MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE, MPI_Sendrecv, &
    MPI_Init_thread, MPI_THREAD_FUNNELED

  type, bind(c), public :: MPI_Comm
    integer :: MPI_VAL
  end type

  type(MPI_Comm), parameter, public :: MPI_COMM_NULL = MPI_Comm(null_comm), MPI_COMM_SELF = MPI_Comm(self_comm), &
    MPI_COMM_WORLD = MPI_Comm(world_comm)

  ! The profiling names, since the usual ones are taken here.
  external :: PMPI_Init, PMPI_Finalize, PMPI_Comm_rank, PMPI_Comm_size, PMPI_Comm_free, PMPI_Cart_create, &
    PMPI_Allreduce, PMPI_Sendrecv, PMPI_Init_thread
  integer :: ignored  ! MPI ends the job on an error.

contains

  subroutine MPI_Init()
    call PMPI_Init(ignored)
  end subroutine

  subroutine MPI_Init_thread(required, provided)
    integer, intent(in) :: required
    integer, intent(out) :: provided
    call PMPI_Init_thread(required, provided, ignored)
  end subroutine

  subroutine MPI_Finalize()
    call PMPI_Finalize(ignored)
  end subroutine

  subroutine MPI_Comm_rank(comm, rank)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(out) :: rank
    call PMPI_Comm_rank(comm%MPI_VAL, rank, ignored)
  end subroutine

  subroutine MPI_Comm_size(comm, size)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(out) :: size
    call PMPI_Comm_size(comm%MPI_VAL, size, ignored)
  end subroutine

  subroutine MPI_Comm_free(comm)
    type(MPI_Comm), intent(inout) :: comm
    call PMPI_Comm_free(comm%MPI_VAL, ignored)
  end subroutine

  subroutine MPI_Cart_create(comm, dimensions, lengths, periodic, reorder, cartesian)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: dimensions, lengths(dimensions)
    logical, intent(in) :: periodic(dimensions), reorder
    type(MPI_Comm), intent(out) :: cartesian
    call PMPI_Cart_create(comm%MPI_VAL, dimensions, lengths, periodic, reorder, cartesian%MPI_VAL, ignored)
  end subroutine

  subroutine MPI_Allreduce(in_place, value, count, type, op, comm)
    integer, intent(in) :: in_place, count, type, op
    integer(int64), intent(inout) :: value
    type(MPI_Comm), intent(in) :: comm
    call PMPI_Allreduce(in_place, value, count, type, op, comm%MPI_VAL, ignored)
  end subroutine

  subroutine MPI_Sendrecv(sent, sent_count, sent_type, to, sent_tag, received, count, type, from, tag, comm, status)
    integer, intent(in) :: sent_count, sent_type, to, sent_tag, count, type, from, tag
    real(real64), intent(in) :: sent(sent_count)
    real(real64), intent(inout) :: received(count)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(inout) :: status(*)
    call PMPI_Sendrecv(sent, sent_count, sent_type, to, sent_tag, received, count, type, from, tag, comm%MPI_VAL, &
                       status, ignored)
  end subroutine

end module
