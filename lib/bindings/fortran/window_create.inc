! The body of a window's `create`, for each type.
class(slabio_cells), intent(inout) :: self
type(slabio_neighbourhood), intent(in) :: neighbourhood
include 'status.inc'
type(outcome) :: result
type(array_layout) :: layout
if (associated(cells)) then
  layout = layout_of(cells, type, storage_size(cells, int64)/8)
else
  call result%refuse('the pointer to its cells is not associated')
end if
call create_in(self, neighbourhood, layout, result)
call result%report(stat, errmsg)
