!> The ranks that one rank deals with.
module slabio_neighbourhoods
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: communicator_of, flag_of
  use slabio_c_api
  use slabio_outcomes, only: outcome, report
  implicit none (type, external)
  private
  public :: for_c

  include 'proc_null.inc'

  !> Only a neighbourhood makes them, so no rank can be taken for one.
  type, public :: slabio_neighbour
    integer :: index = 0  !< its place in the neighbourhood, from 1; 0 if it stands for none
    integer :: rank = MPI_PROC_NULL
    integer(c_int64_t), private :: neighbourhood = 0
  end type

  !> Each rank once, in ascending order. If a is b's neighbour, b is a's.
  type, public :: slabio_neighbourhood
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure, private :: create_from_topology, create_from_list
    generic :: create => create_from_topology, create_from_list
    procedure :: all => all_of
    procedure :: of_rank
    procedure :: towards
    procedure :: free
  end type

contains

  pure type(c_neighbour) function for_c(neighbour)
    type(slabio_neighbour), intent(in) :: neighbour
    for_c = c_neighbour(neighbour%neighbourhood, neighbour%index - 1, neighbour%rank)
  end function

  elemental type(slabio_neighbour) function from_c(given)
    type(c_neighbour), intent(in) :: given
    from_c = slabio_neighbour(merge(int(given%index) + 1, 0, given%neighbourhood /= 0), &
                              merge(given%rank, MPI_PROC_NULL, given%neighbourhood /= 0), given%neighbourhood)
  end function

  !> Collective. Of the ranks that a Cartesian or graph communicator joins this one to, and with `diagonals` those that
  !> touch it at an edge or a corner.
  subroutine create_from_topology(self, comm, diagonals, stat, errmsg)
    class(slabio_neighbourhood), intent(inout) :: self
    type(*), intent(in) :: comm(..)
    logical, intent(in), optional :: diagonals
    include 'status.inc'
    type(outcome) :: result
    integer(c_int64_t) :: own
    call self%free()
    own = communicator_of(comm, 'comm', result)
    if (result%ok()) call result%note(c_fortran_neighbourhood_of_topology(own, flag_of(diagonals), self%handle))
    call result%report(stat, errmsg)
  end subroutine

  !> Collective. Of `ranks`, and those that have this rank in theirs.
  subroutine create_from_list(self, comm, ranks, stat, errmsg)
    class(slabio_neighbourhood), intent(inout) :: self
    type(*), intent(in) :: comm(..)
    integer, intent(in) :: ranks(:)
    include 'status.inc'
    type(outcome) :: result
    integer(c_int64_t) :: own
    call self%free()
    own = communicator_of(comm, 'comm', result)
    if (result%ok()) then
      call result%note(c_fortran_neighbourhood_create(own, int(ranks, c_int), size(ranks, kind=c_size_t), self%handle))
    end if
    call result%report(stat, errmsg)
  end subroutine

  function all_of(self, stat, errmsg) result(neighbours)
    class(slabio_neighbourhood), intent(in) :: self
    include 'status.inc'
    type(slabio_neighbour), allocatable :: neighbours(:)
    type(c_neighbour), pointer :: given(:)
    type(c_ptr) :: list
    integer(c_size_t) :: count
    list = c_null_ptr
    count = 0
    call report(c_neighbourhood_all(self%handle, list, count), stat, errmsg)
    allocate (neighbours(count))
    if (count > 0) then
      call c_f_pointer(list, given, [count])
      neighbours(:) = from_c(given)
    end if
    call c_free(list)
  end function

  !> It is an error if that rank is no neighbour.
  type(slabio_neighbour) function of_rank(self, rank, stat, errmsg)
    class(slabio_neighbourhood), intent(in) :: self
    integer, intent(in) :: rank
    include 'status.inc'
    type(c_neighbour) :: own
    call report(c_neighbourhood_of_rank(self%handle, rank, own), stat, errmsg)
    of_rank = from_c(own)
  end function

  !> The one that lies so many places away in each of a Cartesian communicator's dimensions. Beyond an edge that is not
  !> periodic, it stands for none.
  type(slabio_neighbour) function towards(self, offsets, stat, errmsg)
    class(slabio_neighbourhood), intent(in) :: self
    integer, intent(in) :: offsets(:)
    include 'status.inc'
    type(c_neighbour) :: own
    call report(c_neighbourhood_towards(self%handle, int(offsets, c_int), size(offsets, kind=c_size_t), own), stat, errmsg)
    towards = from_c(own)
  end function

  !> A window that has it keeps it.
  subroutine free(self)
    class(slabio_neighbourhood), intent(inout) :: self
    call c_neighbourhood_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

end module
