! An attribute's name and its owner: a variable, a group or, with neither, the file.
character(*), intent(in) :: name
type(slabio_variable), intent(in), optional :: variable
character(*), intent(in), optional :: group
include 'status.inc'
