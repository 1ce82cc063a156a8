! The arguments of a writer's `open`, but for its communicator.
class(slabio_writer), intent(inout) :: self
character(*), intent(in) :: path
type(slabio_schema), intent(in) :: schema
integer, intent(in), optional :: mode
type(slabio_settings), intent(in), optional :: settings
character(*), intent(in), optional :: config_file, fingerprint
include 'status.inc'
