! The body of `put`, for each type.
class(slabio_putter), intent(in) :: self
include 'selection.inc'
type(c_ptr), intent(in), optional :: stream
include 'status.inc'
call hand_over(piece_of(variable, layout_of(values, type, storage_size(values, int64)/8), start, count, stride, box, map, &
                        step), variable, slabio_writer_put_view, self%handle, stream, stat, errmsg)
