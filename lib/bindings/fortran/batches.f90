!> Batches.
module slabio_batches
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_boxes, only: slabio_box
  use slabio_c_api
  use slabio_constants
  use slabio_maps, only: slabio_map
  use slabio_pieces
  use slabio_variables, only: slabio_variable
  implicit none (type, external)
  private

  !> Pieces of any variables, for `put_all` and `get_all`. It refers to the program's arrays, so `add` compiles only
  !> with pointers and targets.
  type, public :: slabio_batch
    type(c_ptr) :: handle = c_null_ptr
  contains
!#each type
    procedure, private :: add_@name@
    generic :: add => add_@name@
!#end
    procedure :: free
  end type

contains

  !> Afterwards it is empty, and can be filled again.
  subroutine free(self)
    class(slabio_batch), intent(inout) :: self
    call c_batch_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

!#each type
  subroutine add_@name@(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    @declaration@, intent(in), pointer :: values(..)
    class(slabio_batch), intent(inout) :: self
    include 'selection.inc'
    type(c_ptr), intent(in), optional :: stream
    include 'status.inc'
    type(piece) :: own
    if (associated(values)) then
      own = piece_of(variable, layout_of(values, @type@, storage_size(values, int64)/8), &
                     start, count, stride, box, map, step)
    else
      call own%result%refuse('the pointer to its values is not associated')
    end if
    if (.not. c_associated(self%handle)) call own%result%note(c_batch_create(self%handle))
    call hand_over(own, variable, c_batch_add, self%handle, stream, stat, errmsg)
  end subroutine

!#end
end module
