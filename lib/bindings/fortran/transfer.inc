! The arguments that say where in a neighbour's window, and the variables of a transfer.
class(slabio_window), intent(in) :: self
type(slabio_neighbour), intent(in) :: neighbour
type(*), intent(in), optional :: start(..), count(..)
type(slabio_box), intent(in), optional :: box
include 'status.inc'
type(piece) :: own
type(c_ptr) :: view
