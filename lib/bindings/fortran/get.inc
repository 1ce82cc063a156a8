! The body of `get`, for each type.
class(slabio_file), intent(in) :: self
include 'selection.inc'
include 'status.inc'
call get_piece(self, variable, &
               piece_of(variable, layout_of(values, type, storage_size(values, int64)/8), start, count, stride, box, map, &
                        step), stat, errmsg)
