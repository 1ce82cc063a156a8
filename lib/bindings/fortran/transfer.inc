! The arguments that say where in a neighbour's window, and the piece that they make.
class(slabio_window), intent(in) :: self
type(slabio_neighbour), intent(in) :: neighbour
type(*), intent(in), optional :: start(..), count(..)
type(slabio_box), intent(in), optional :: box
include 'status.inc'
type(piece) :: own
