!> Bad input from Fortran.
module errors_test
  use checks
  use mpi_f08
  use slabio
  implicit none
  private
  public :: messages_count_as_fortran_does, a_fault_on_one_rank_reaches_all, stale_objects_are_errors

  integer, parameter :: bad = slabio_error_invalid_argument
  type(slabio_schema) :: schema
  type(slabio_dimension) :: x, y, time
  type(slabio_variable) :: v, field
  type(slabio_writer) :: writer

contains

  subroutine start()
    call schema%free()
    x = schema%dimension('x', 3)
    y = schema%dimension('y', 5)
    time = schema%unlimited_dimension('time')
    v = schema%variable('v', slabio_int32, [x, y])
    field = schema%variable('field', slabio_int32, [x, time])
    call writer%open(MPI_COMM_WORLD, path('errors'), schema)
  end subroutine

  subroutine put_assumed_size(a)
    integer, intent(in) :: a(3, *)
    call put_any_rank(a)
  end subroutine

  subroutine put_any_rank(a)
    integer, intent(in) :: a(..)
    call writer%put(v, a, stat=stat, errmsg=message)
  end subroutine

  subroutine messages_count_as_fortran_does()
    type(slabio_variable) :: never
    type(slabio_map) :: map
    integer :: a(2, 3)
    a = 0
    call start()
    call writer%put(v, a, start=[3, 2], stat=stat, errmsg=message)
    call check_error(bad, 'box (3:4, 2:4) lies outside "v" (3 × 5)')
    call writer%put(v, a, start=[0, -1], stat=stat, errmsg=message)
    call check_error(bad, 'box (0:1, -1:1) lies outside')
    call writer%put(v, a, start=[1, 1], count=[2, 2], stat=stat, errmsg=message)
    call check_error(bad, 'the values have the shape 2 × 3, but their box has 2 × 2')
    call writer%put(v, a, start=[1, 1], count=[3, 2], stat=stat, errmsg=message)
    call check_error(bad, 'variable "v": the values have the shape 2 × 3, but their box has 3 × 2')
    call writer%put(v, a(1, :), start=[1, 2], count=[1, -3], stat=stat, errmsg=message)
    call check_error(bad, 'box (1:1, 2:-2) lies outside')
    call writer%put(v, a, start=[1, 2], stride=[1, 2], stat=stat, errmsg=message)
    call check_error(bad, '3 cells from index 2 with a stride of 2 lie outside "v" (3 × 5) in dimension 2')
    call writer%put(v, a, start=[1, 2], stride=[1, -1], stat=stat, errmsg=message)
    call check_error(bad, 'the stride cannot be negative')
    call writer%put(v, a, start=[1.0, 2.0], stat=stat, errmsg=message)
    call check_error(bad, 'start must be an integer')
    call writer%put(v, a, start=[1, 1], count=[6], stat=stat, errmsg=message)
    call check_error(bad, 'start and count differ in size')
    call writer%put(v, a, start=1, stat=stat, errmsg=message)
    call check_error(bad, 'more dimensions than start')
    call writer%put(v, a, start=[1, 1], box=slabio_box([1, 1], [2, 3]), stat=stat, errmsg=message)
    call check_error(bad, 'give a map, or a box, or start and count')
    call writer%put(v, cmplx(a), stat=stat, errmsg=message)
    call check_error(bad, 'the buffer has the type complex64, but "v" has int32')
    call writer%put(never, a, stat=stat, errmsg=message)
    call check_error(bad, 'never defined')
    call put_assumed_size(a)
    call check_error(bad, 'assumed-size')
    call writer%put(v, [1, 2], map=map, stat=stat, errmsg=message)
    call check_error(bad, 'the map was never created')
    call map%create([15, 16])
    call writer%put(v, [1, 2], map=map, stat=stat, errmsg=message)
    call check_error(bad, 'the index 16 of its element 2 is out of range: there are 15 cells')
    call map%create([4, 4])
    call writer%put(v, [1, 2], map=map, stat=stat, errmsg=message)
    call check_error(bad, 'the index 4 more than once')
    call map%free()
    call writer%next_step()
    call writer%put(field, a(1, :), step=2, stat=stat, errmsg=message)
    call check_error(bad, 'step 2 of "field" lies beyond its 1 steps')
    call writer%put(field, a(1, :), step=0, stat=stat, errmsg=message)
    call check_error(bad, 'step 0 of "field" lies before')
    call writer%rewind_to_step(3, stat, message)
    call check_error(bad, 'cannot rewind to step 3')
    never = schema%variable('w', slabio_int32, [time, x], stat=stat, errmsg=message)
    call check_error(bad, 'must come last')
    never = schema%variable('w', slabio_real(3), [x], stat=stat, errmsg=message)
    call check_error(bad, 'variable "w": -1 is no type')
    y = schema%dimension('z', -4, stat, message)
    call check_error(bad, 'the length of dimension "z" cannot be negative, but has -4')

    message = 'as before'
    if (rank == 0) call writer%put(v, a, stat=stat, errmsg=message)
    if (rank == 0) call check(stat == 0 .and. message == 'as before', 'the writer is as usable as before')
    call writer%close()
  end subroutine

  subroutine a_fault_on_one_rank_reaches_all()
    type(slabio_box) :: boxes(1), unset
    type(slabio_variable) :: never
    type(slabio_batch) :: batch, copy
    type(slabio_reader) :: reader
    integer, target :: a(3)
    logical :: last
    last = rank == ranks - 1
    a = 7
    call start()
    boxes = slabio_box([merge(0, 1, last), 1], [1, 1])
    call writer%plan(v, boxes, stat=stat, errmsg=message)
    call check_error(bad, 'box (0:0, 1:1) lies outside')
    if (last) boxes = slabio_box([1, 1], [1])
    call writer%plan(v, boxes, stat=stat, errmsg=message)
    call check_error(bad, 'differ in size')
    if (last) boxes = unset
    call writer%plan(v, boxes, stat=stat, errmsg=message)
    call check_error(bad, 'has no start and count')
    if (rank > 0) never = v
    call writer%plan(never, boxes(:0), stat=stat, errmsg=message)
    call check_error(slabio_error_not_found, 'never defined')
    call batch%add(v, a, start=[merge(2, 1, last), rank + 1])
    call writer%put_all(batch, stat, message)
    call check_error(bad, 'box (2:4, ')
    copy = batch
    if (last) call copy%free()
    call writer%put_all(batch, stat, message)
    call check_error(slabio_error_usage, 'the batch was never made or opened, or has been freed')
    call check(.not. writer%is_written(v, slabio_box([1, 1], [1, 1])), 'nothing was stored')
    call writer%close()

    call reader%open(MPI_COMM_WORLD, path('errors'))
    if (.not. last) call batch%free()  ! It is empty then, and has no fault of its own.
    call reader%get_all(batch, 1, stat, message)
    call check_error(slabio_error_usage, 'the batch was never made or opened, or has been freed')
    call batch%free()
    never = v
    never%name = 'w'
    if (last) call batch%add(never, a)
    call reader%get_all(batch, stat=stat, errmsg=message)
    call check_error(slabio_error_not_found, 'there is no variable "w"')
    call batch%free()
    call reader%close()

    call writer%open(MPI_COMM_WORLD, path('errors'), schema, merge(9, slabio_create, last), stat=stat, errmsg=message)
    call check_error(bad, '9 is no mode')
    if (last) never = schema%variable('w', slabio_int32, [x, y])
    if (.not. last) never = schema%variable('w', slabio_int32, [y, y])
    call writer%open(MPI_COMM_WORLD, path('errors'), schema, stat=stat, errmsg=message)
    if (ranks > 1) call check_error(slabio_error_schema_mismatch, 'int32 (x, y) on rank')
    call writer%close()
  end subroutine

  subroutine stale_objects_are_errors()
    type(slabio_writer) :: copy
    type(slabio_reader) :: reader
    call start()
    copy = writer
    call writer%close()
    call writer%close()
    call writer%checkpoint(stat, message)
    call check_error(slabio_error_usage, 'the writer was never made or opened, or has been freed or closed')
    call copy%put(v, 1, start=[1, 1], stat=stat, errmsg=message)
    call check_error(slabio_error_usage, 'the writer')
    call reader%open(MPI_COMM_WORLD, path('absent'), stat, message)
    call check_error(slabio_error_not_found, 'no such file')
    v = reader%variable('v', stat=stat, errmsg=message)
    call check_error(slabio_error_usage, 'the reader')
    call reader%open(MPI_COMM_NULL, path('errors'), stat, message)
    call check_error(bad, 'MPI_COMM_NULL')
    call reader%open(1.0, path('errors'), stat, message)
    call check_error(bad, 'comm must be a type(MPI_Comm) or an integer')
    call writer%open([0, 1], path('errors'), schema, stat=stat, errmsg=message)
    call check_error(bad, 'comm must be a type(MPI_Comm) or an integer')
    call reader%open(MPI_COMM_WORLD, path('errors'))
    v = reader%variable('feild', stat=stat, errmsg=message)
    call check_error(slabio_error_not_found, 'the nearest name is "field"')
    call reader%close()
    call schema%free()
  end subroutine

end module
