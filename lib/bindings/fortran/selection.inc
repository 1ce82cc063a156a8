! The arguments that select cells of a variable: see `selection_of`.
type(slabio_variable), intent(in) :: variable
type(*), intent(in), optional :: start(..), count(..), stride(..)
type(slabio_box), intent(in), optional :: box
type(slabio_map), intent(in), optional :: map
class(*), intent(in), optional :: step
