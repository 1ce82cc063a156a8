! The body of `get`, for each type.
class(slabio_file), intent(in) :: self
include 'selection.inc'
include 'status.inc'
integer, intent(in), optional :: missing
type(piece) :: own
own = piece_of(variable, layout_of(values, type, storage_size(values, int64)/8), start, count, stride, box, map, step)
if (present(missing)) own%selection%fill_missing = missing == slabio_missing_fill
call get_piece(self, variable, own, stat, errmsg)
