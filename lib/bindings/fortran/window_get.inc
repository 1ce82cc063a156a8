! The body of a window's `get`, for each type. The values arrive at the end of the next fence.
include 'transfer.inc'
if (associated(values)) then
  own = piece_of(as_variable(self, neighbour), values, type, storage_size(values, int64)/8, start, count, box=box)
else
  call own%result%refuse('the pointer to its values is not associated')
end if
call copy(self, neighbour, own, slabio_window_get, stat=stat, errmsg=errmsg)
