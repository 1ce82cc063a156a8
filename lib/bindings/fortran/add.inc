! The body of a batch's `add`, for each type.
class(slabio_batch), intent(inout) :: self
include 'selection.inc'
type(c_ptr), intent(in), optional :: stream
include 'status.inc'
type(piece) :: own
if (associated(values)) then
  own = piece_of(variable, layout_of(values, type, storage_size(values, int64)/8), start, count, stride, box, map, step)
else
  call own%result%refuse('the pointer to its values is not associated')
end if
if (.not. c_associated(self%handle)) call own%result%note(slabio_batch_create(self%handle))
call hand_over(own, variable, slabio_batch_add, self%handle, stream, stat, errmsg)
