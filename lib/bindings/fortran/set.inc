! The body of `attribute`, for each type of numbers.
class(slabio_annotated), intent(inout) :: self
include 'owner.inc'
call set_numbers(self, name, type, c_loc(value), size(value, kind=c_size_t), variable, group, stat, errmsg)
