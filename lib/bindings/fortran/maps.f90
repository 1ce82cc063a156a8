!> Index maps.
module slabio_maps
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: fortran_order, integers_of
  use slabio_c_api
  use slabio_outcomes, only: outcome
  implicit none (type, external)
  private

  !> For each element in memory, the place of its cell in array element order, from 1; 0 leaves the element out.
  type, public :: slabio_map
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: create
    procedure :: free
  end type

contains

  !> With `lengths`, each index starts a run of that many cells.
  subroutine create(self, indices, lengths, stat, errmsg)
    class(slabio_map), intent(inout) :: self
    type(*), intent(in) :: indices(..)
    type(*), intent(in), optional :: lengths(..)
    include 'status.inc'
    type(outcome) :: result
    integer(c_int64_t), allocatable :: starts(:), runs(:)
    call self%free()
    call integers_of(indices, 'indices', starts, result)
    if (present(lengths)) then
      call integers_of(lengths, 'lengths', runs, result)
      if (size(runs) /= size(starts)) call result%refuse('a map''s indices and lengths differ in size')
      if (result%ok()) then
        call result%note(c_map_create_runs(fortran_order, starts, runs, size(runs, kind=c_size_t), self%handle))
      end if
    else if (result%ok()) then
      call result%note(c_map_create(fortran_order, starts, size(starts, kind=c_size_t), self%handle))
    end if
    call result%report(stat, errmsg)
  end subroutine

  !> A batch that has it keeps it.
  subroutine free(self)
    class(slabio_map), intent(inout) :: self
    call c_map_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

end module
