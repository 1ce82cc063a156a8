! The body of a window's `get`, for each type.
include 'window_pointer.inc'
call copy(self, neighbour, own, slabio_window_get, stat=stat, errmsg=errmsg)
