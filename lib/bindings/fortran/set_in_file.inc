! The body of a writer's `attribute`, for each type of numbers.
class(slabio_definer), intent(in) :: self
include 'owner.inc'
call set_numbers(self, name, type, c_loc(value), size(value, kind=c_size_t), variable, group, stat, errmsg)
