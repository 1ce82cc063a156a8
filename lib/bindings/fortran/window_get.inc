! The body of a window's `get`, for each type. The values arrive at the end of the next fence.
include 'transfer.inc'
if (associated(values)) then
  own = piece_of(as_variable(self, neighbour), values, type, storage_size(values, int64)/8, start, count, box=box)
else
  call own%result%refuse('the pointer to its values is not associated')
end if
view = view_of(own%layout, result=own%result)
if (own%result%ok()) call own%result%note(slabio_window_get(self%handle, for_c(neighbour), own%selection%box, view))
call slabio_view_free(view)
call own%result%report(stat, errmsg)
