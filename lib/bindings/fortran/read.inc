! The body of `get_attribute`, for each type of numbers.
class(slabio_annotated), intent(in) :: self
include 'owner.inc'
call read_numbers(self, name, type, c_loc(value), size(value, kind=c_size_t), variable, group, stat, errmsg)
