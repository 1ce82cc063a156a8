! The body of `accumulate_deferred`, for each type.
type(slabio_operation), intent(in), optional :: op
include 'window_pointer.inc'
call combine(self, neighbour, own, slabio_window_accumulate_deferred, op, stat=stat, errmsg=errmsg)
