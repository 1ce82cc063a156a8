! The body of `put_deferred`, for each type.
include 'window_pointer.inc'
call copy(self, neighbour, own, slabio_window_put_deferred, stat=stat, errmsg=errmsg)
