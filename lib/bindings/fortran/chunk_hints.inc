! The arguments that guide a chunk shape. `chunks` is an edge or a shape.
type(*), intent(in), optional :: block(..), chunks(..), k_grid(..)
integer, intent(in), optional :: chunk_rule
class(*), intent(in), optional :: conduction_bands, valence_bands
