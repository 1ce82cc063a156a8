! The arguments of a reduction, but for its root. `stream` is that of the input.
type(*), intent(in) :: comm(..)
type(*), intent(inout), target :: values(..)
type(slabio_operation), intent(in), optional :: op
type(*), intent(in), optional, target :: from(..)
type(c_ptr), intent(in), optional :: stream
include 'status.inc'
