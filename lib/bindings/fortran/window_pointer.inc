! Makes the piece of a transfer whose values are a pointer.
include 'transfer.inc'
if (associated(values)) then
  own = piece_of(as_variable(self, neighbour), layout_of(values, type, storage_size(values, int64)/8), start, count, box=box)
else
  call own%result%refuse('the pointer to its values is not associated')
end if
