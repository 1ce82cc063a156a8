!> Reductions and windows from Fortran.
module combining_test
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: compiler_version
  use checks
  use mpi_f08
  use slabio
  implicit none
  private
  public :: slices_are_reduced_where_they_lie, a_subroutine_combines_derived_types_in_order, &
    partial_blocks_are_summed_into_the_file, edges_reach_the_neighbours, faults_in_combining_are_errors

  integer, parameter :: bad = slabio_error_invalid_argument

  !> The digits of a number, which are joined in order.
  type, bind(c) :: digits
    integer(c_int) :: value, scale
    real(c_double) :: mass
  end type

contains

  subroutine join(left, right) bind(c)
    type(digits), intent(in) :: left(:)
    type(digits), intent(inout) :: right(:)
    right%value = left%value*right%scale + right%value
    right%scale = left%scale*right%scale
  end subroutine

  subroutine keep_left(left, right) bind(c)
    integer(c_int), intent(in) :: left(:)
    integer(c_int), intent(inout) :: right(:)
    right = left
  end subroutine

  subroutine slices_are_reduced_where_they_lie()
    integer :: a(3, 4), b(8), i
    complex(c_double) :: z
    logical :: flags(2)
    type(digits) :: particles(3)
    a = reshape([(i, i=1, 12)], [3, 4])
    call slabio_allreduce(MPI_COMM_WORLD, a(2, :))
    call check(all(a(2, :) == ranks*[2, 5, 8, 11]) .and. all(a(3, :) == [3, 6, 9, 12]), 'a row is summed in place')
    b = 0
    call slabio_reduce(MPI_COMM_WORLD%MPI_VAL, b(8:1:-2), slabio_max, root=ranks - 1, from=a(1, :) + rank)
    call check(all(b == merge([0, 10, 0, 7, 0, 4, 0, 1] + rank*[(0, 1, i=1, 4)], 0, rank == ranks - 1)), 'the root has the most')
    call slabio_reduce_local(a(1, :), a(3, 4:1:-1), slabio_operation(c_funloc(keep_left)))
    call check(all(a(3, :) == [10, 7, 4, 1]), 'each operand has its own stride')

    z = (0, 1)
    call slabio_allreduce(MPI_COMM_WORLD, z, slabio_product)
    call check(abs(z - (0, 1)**ranks) < 1e-9, 'a scalar is multiplied')
    flags = [rank == 0, .false.]
    call slabio_allreduce(MPI_COMM_WORLD, flags, slabio_logical_or)
    call check(flags(1) .and. .not. flags(2), 'logicals')
    particles = digits(1, 2, 0.5)
    call slabio_allreduce(MPI_COMM_WORLD, particles%mass)
    call check(all(same(particles%mass, 0.5d0*ranks)) .and. all(particles%value == 1), 'a component is summed')
  end subroutine

  subroutine a_subroutine_combines_derived_types_in_order()
    integer, parameter :: joined(3) = [1, 12, 123]
    type(digits) :: numbers(2, 3)
    numbers = digits(rank + 1, 10, 0)
    call slabio_allreduce(MPI_COMM_WORLD, numbers(2, :), slabio_operation(c_funloc(join)))
    call check(all(numbers(2, :)%value == joined(ranks)) .and. all(numbers(1, :)%value == rank + 1), 'digits in order')
  end subroutine

  subroutine partial_blocks_are_summed_into_the_file()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: x, y
    type(slabio_variable) :: v
    type(slabio_writer) :: writer
    integer :: part(4, 2), stored(2, 2 + ranks), i
    x = schema%dimension('x', 2)
    y = schema%dimension('y', 2 + ranks)
    v = schema%variable('v', slabio_int32, [x, y])
    part = reshape([(i, i=1, 8)], [4, 2])
    call writer%open(MPI_COMM_WORLD, path('reduced'), schema)
    call writer%put_reduced(v, part(1::2, :))
    call writer%put_reduced(v, part(2:3, 1) + rank, slabio_min, group=MPI_COMM_SELF, start=[1, 3 + rank])
    call writer%put_reduced(v, part(:2, :), start=[1, merge(0, 1, rank == 0)], stat=stat, errmsg=message)
    call check_error(bad, 'box (1:2, 0:1) lies outside')
    if (rank == 0) then
      call writer%put_reduced(v, [.true., .true.], stat=stat, errmsg=message)
      call check_error(bad, 'the values must be')
    else
      call writer%put_reduced(v, [1, 1], stat=stat, errmsg=message)
      call check_error(slabio_error_usage, 'rank 0')
    end if
    call writer%checkpoint()
    call writer%get(v, stored)
    call check(all(stored(:, :2) == ranks*part(1::2, :)), 'the sum is stored')
    call check(all(stored(2, 3:) == [(3 + i, i=0, ranks - 1)]), 'each group stores its own')
    call writer%close()
    call schema%free()
  end subroutine

  subroutine edges_reach_the_neighbours()
    type(MPI_Comm) :: line
    type(slabio_neighbourhood) :: near
    type(slabio_neighbour) :: left, right
    type(slabio_neighbour), allocatable :: listed(:)
    type(slabio_window) :: window
    integer, pointer :: cells(:, :)
    integer, target :: field(3, 4), got(2, 3), sent(3)
    integer :: i
    call MPI_Cart_create(MPI_COMM_WORLD, 1, [ranks], [.false.], .false., line)
    call near%create(line)
    call MPI_Comm_free(line)
    left = near%towards([-1])
    call check(left%index == min(rank, 1) .and. left%rank == merge(rank - 1, MPI_PROC_NULL, rank > 0), 'none beyond an edge')

    call near%create(MPI_COMM_WORLD, [mod(rank + 1, ranks)])
    allocate (listed, source=near%all())
    call check(size(listed) == max(1, ranks - 1) .and. all(listed%index == [(i, i=1, size(listed))]), 'a completed list')
    right = near%of_rank(mod(rank + 1, ranks))
    left = near%of_rank(mod(rank + ranks - 1, ranks))

    call window%allocate(near, slabio_integer(kind(cells)), [2, 3 + rank])
    call c_f_pointer(window%address, cells, [2, 3 + rank])
    call check(all(window%shape(right) == [2, 3 + right%rank]), 'a neighbour''s shape')
    field = reshape([(i + 100*rank, i=1, 12)], [3, 4])
    call window%put(right, field(3, 2:), start=[2, 1], count=[1, 3])
    call window%fence()
    call check(all(cells(2, :3) == [6, 9, 12] + 100*left%rank) .and. all(cells(1, :) == 0), 'a row arrives')

    call window%create(near, field)
    got = 0
    call window%accumulate(right, [1000, 2000, 3000], start=[1, 4])
    call window%accumulate(left, 0, slabio_min, box=slabio_box([2, 1], [1, 1]))
    call window%get(left, got(2, :), start=[1, 2])
    call window%fence()
    call check(all(field(:, 4) == [1010, 2011, 3012] + 100*rank) .and. field(2, 1) == 0, 'sums and minima arrive')
    call check(all(got(2, :) == [4, 5, 6] + 100*left%rank) .and. all(got(1, :) == 0), 'a column is got')
    sent = [7, 8, 9]
    call window%put_deferred(right, sent, start=[1, 2])
    call window%accumulate_deferred(right, sent(3:1:-1), slabio_max, start=[1, 1])
    call window%fence()
    call check(all(field(:, 2) == sent) .and. all(field(:, 1) == max([9, 8, 7], [1, 0, 3] + [100, 0, 100]*rank)), 'deferred')
    call window%close()
    call near%free()
  end subroutine

  subroutine faults_in_combining_are_errors()
    type(slabio_neighbourhood) :: near
    type(slabio_neighbour) :: none, self
    type(slabio_window) :: window
    type(digits), target :: numbers(2)
    integer, target :: a(4)
    logical :: flag
    a = 1
    flag = .true.
    numbers = digits(1, 10, 0)
    call slabio_allreduce(MPI_COMM_WORLD, numbers, stat=stat, errmsg=message)
    call check_error(bad, 'need an operation of the program''s')
    call slabio_allreduce(MPI_COMM_WORLD, flag, stat=stat, errmsg=message)
    call check_error(bad, 'logicals have')
    call slabio_allreduce(a, a(1), stat=stat, errmsg=message)
    call check_error(bad, 'comm must be')
    if (rank == 0) then
      call slabio_allreduce(MPI_COMM_WORLD, a, from=real(a), stat=stat, errmsg=message)
      call check_error(bad, 'differ in type')
    else
      call slabio_allreduce(MPI_COMM_WORLD, a, stat=stat, errmsg=message)
      call check_error(slabio_error_usage, 'rank 0')
    end if

    call near%create(MPI_COMM_WORLD, [rank])
    self = near%of_rank(rank)
    call window%create(near, a(::2), stat, message)
    call check_error(bad, 'end to end')
    call window%create(near, a)
    call window%put(none, [1], stat=stat, errmsg=message)
    call check_error(bad, 'not of this window''s neighbourhood')
    call window%put(self, [1.0], stat=stat, errmsg=message)
    call check_error(bad, 'float32')
    call window%put(self, [1, 2], start=[4], stat=stat, errmsg=message)
    call check_error(bad, 'box (4:5) is outside')
    call window%accumulate(self, [1], slabio_operation(c_funloc(keep_left)), stat=stat, errmsg=message)
    call check_error(bad, 'only the built-in operations')
    numbers%value = -1
    call window%get(self, numbers%value, stat=stat, errmsg=message)
    if (index(compiler_version(), 'GCC') == 1) then
      call check_error(bad, 'use a pointer to that part')
    else
      call window%fence()
      call check(all(numbers%value == a(1:2)) .and. all(numbers%scale == 10), 'a component gets the cells')
    end if
    call window%close()
    call window%fence(stat, message)
    call check_error(slabio_error_usage, 'window')
    call near%free()
  end subroutine

end module
