! The arguments that every C call for a transfer is made with, and its view.
class(slabio_window), intent(in) :: self
type(slabio_neighbour), intent(in) :: neighbour
type(piece), intent(inout) :: own
type(c_ptr), intent(in), optional :: stream
include 'status.inc'
type(c_ptr) :: view
