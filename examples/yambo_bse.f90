! Writes a Bethe-Salpeter kernel as Yambo does, and goes on where a killed run stopped, on any number of ranks.
!
!     mpiexec -n 3 yambo_bse           computes a model kernel with coupling, and writes ndb.BS_PAR_Q1
!     mpiexec -n 3 yambo_bse OUT       the same, to OUT
!     mpiexec -n 3 yambo_bse IN OUT    rewrites the single-precision kernel of a Yambo database
!
! All the output is in `write_kernel`. The module `calculation` stands in for the rest of such a code.

module calculation
  use, intrinsic :: iso_fortran_env, only: error_unit, int32, int64, real32
  use mpi_f08
  use slabio
  implicit none (type, external)
  private
  public :: sp, names, energies, table, triangles, start_calculation, fingerprint, own_blocks, compute

  integer, parameter :: sp = real32
  character(17), allocatable, protected :: names(:)  ! of the matrices
  integer, allocatable, protected :: triangles(:)    ! the half of each that has meaning
  real(sp), allocatable, protected :: energies(:)    ! of each transition
  integer, allocatable, protected :: table(:, :)     ! its k-point, valence band, conduction band and spins

  type(slabio_reader) :: input  ! if it is open, the values come from there
  integer :: rank, ranks

contains

  subroutine start_calculation(path)
    character(*), intent(in), optional :: path
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    if (present(path)) then
      call start_from_file(path)
    else
      call start_model()
    end if
  end subroutine

  subroutine start_model()
    integer :: star, v, c, k, n
    names = [character(17) :: 'BSE_RESONANT', 'BSE_COUPLING']
    triangles = [slabio_upper, slabio_no_triangle]
    allocate (energies(16*42), table(5, 16*42))
    n = 0
    do star = 1, 6  ! Stars of k-points differ in size.
      do v = 1, 4
        do c = 5, 8
          do k = star*(star - 1) + 1, star*(star + 1)
            n = n + 1
            table(:, n) = [k, v, c, 1, 1]
            energies(n) = 0.04_sp*real(c - v, sp) + 0.002_sp*real(star, sp)
          end do
        end do
      end do
    end do
  end subroutine

  subroutine start_from_file(path)
    character(*), intent(in) :: path
    character(17), parameter :: known(3) = [character(17) :: 'BSE_RESONANT', 'BSE_ANTI-RESONANT', 'BSE_COUPLING']
    type(slabio_variable) :: variable
    integer(int64) :: n
    integer :: m, stat
    call input%open(MPI_COMM_WORLD, path)
    variable = input%variable(known(1))
    variable = input%variable('BS_EH_ENERGIES')
    n = product(variable%shape)
    allocate (energies(n), names(0), triangles(0))
    call input%get(variable, energies)
    variable = input%variable('BS_TABLE')
    call require(size(variable%shape) == 2 .and. n > 0, 'BS_TABLE')
    call require(variable%shape(1) >= 3 .and. variable%shape(2) == n, 'BS_TABLE')
    allocate (table(variable%shape(1), n))
    call input%get(variable, table)
    do m = 1, size(known)
      variable = input%variable(known(m), stat=stat)
      if (stat == slabio_error_not_found) cycle
      call require(stat == 0, known(m))
      call require(size(variable%shape) == 2 .and. all(variable%shape == n), known(m))
      names = [names, known(m)]
      triangles = [triangles, merge(variable%triangle, slabio_upper, known(m) == 'BSE_COUPLING')]
    end do
  end subroutine

  subroutine require(condition, name)
    logical, intent(in) :: condition
    character(*), intent(in) :: name
    if (condition) return
    if (rank == 0) write (error_unit, '(3a)') 'yambo_bse: ', trim(name), ' does not count the transitions of BS_EH_ENERGIES'
    call MPI_Finalize()
    stop 1, quiet=.true.
  end subroutine

  !> A block of matrix `m`.
  function compute(m, box) result(mat)
    integer, intent(in) :: m
    type(slabio_box), intent(in) :: box
    complex(sp), allocatable :: mat(:, :)
    integer(int64) :: i, j
    real(sp) :: distance
    allocate (mat(box%count(1), box%count(2)))
    if (input%is_open()) then
      call input%get(input%variable(names(m)), mat, box=box)
      return
    end if
    do j = 1, box%count(2)
      do i = 1, box%count(1)
        distance = real(box%start(2) + j - box%start(1) - i, sp)
        mat(i, j) = -0.01_sp/real(m, sp)/(1 + abs(distance))*exp(cmplx(0, 0.1_sp*distance, sp))
      end do
    end do
  end function

  !> Collective. Tells this calculation from any other. A real code would hash its input file.
  function fingerprint()
    character(24) :: fingerprint
    integer(int64) :: sum
    integer :: m, j, n
    n = size(energies)
    sum = 0
    if (rank == 0) sum = hash(0, [transfer(energies, [0_int32]), transfer(table, [0_int32])])
    do m = 1, size(names)
      do j = rank + 1, n, ranks
        sum = sum + hash(m*n + j, transfer(compute(m, slabio_box([1, j], [merge(j, n, triangles(m) == slabio_upper), 1])), &
                                           [0_int32]))
      end do
    end do
    call MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INTEGER8, MPI_SUM, MPI_COMM_WORLD)
    write (fingerprint, '(i0)') sum
  end function

  pure integer(int64) function hash(seed, words)
    integer, intent(in) :: seed
    integer(int32), intent(in) :: words(:)
    integer :: i
    hash = seed
    do i = 1, size(words)
      hash = modulo(48271*hash + words(i), 4294967311_int64)
    end do
  end function

  !> Where each group of transitions starts, and one beyond the last. Those of each irreducible k-point, which run
  !> through the pairs of bands once, are split among the ranks.
  subroutine find_groups(edges)
    integer, allocatable, intent(out) :: edges(:)
    integer :: first, next, part, edge
    edges = [1]
    first = 1
    do next = 2, size(energies) + 1
      if (next <= size(energies)) then
        if (table(2, next) > table(2, next - 1)) cycle
        if (table(2, next) == table(2, next - 1) .and. table(3, next) >= table(3, next - 1)) cycle
      end if
      do part = 1, ranks
        edge = first + (next - first)*part/ranks
        if (edge > edges(size(edges))) edges = [edges, edge]
      end do
      first = next
    end do
  end subroutine

  !> This rank's blocks, with the matrices mixed: `which` numbers them, and then the energies and the table. A block
  !> is a pair of groups, and rank 0 gets half as many again as the others.
  subroutine own_blocks(boxes, which)
    type(slabio_box), allocatable, intent(out) :: boxes(:)
    integer, allocatable, intent(out) :: which(:)
    integer, allocatable :: edges(:), lengths(:)
    integer :: i, j, m, number
    call find_groups(edges)
    allocate (lengths, source=edges(2:) - edges(:size(edges) - 1))
    allocate (boxes(0), which(0))
    number = 0
    do j = 1, size(lengths)
      do i = 1, size(lengths)
        do m = 1, size(names)
          if (i > j .and. triangles(m) == slabio_upper) cycle
          number = number + 1
          if (mod(mod(number, 2*ranks + 1), ranks) /= rank) cycle
          boxes = [boxes, slabio_box(edges([i, j]), lengths([i, j]))]
          which = [which, m]
          if (i /= j .or. m > 1) cycle  ! The owner of a diagonal block writes that group's side arrays.
          boxes = [boxes, slabio_box(edges(j:j), lengths(j:j)), slabio_box([1, edges(j)], [size(table, 1), lengths(j)])]
          which = [which, size(names) + 1, size(names) + 2]
        end do
      end do
    end do
  end subroutine

end module

program yambo_bse
  use, intrinsic :: iso_fortran_env, only: error_unit
  use calculation
  use mpi_f08
  use slabio
  implicit none (type, external)
  character(4096) :: paths(2)
  type(slabio_box), allocatable :: boxes(:)
  integer, allocatable :: which(:)
  logical, allocatable :: todo(:)
  integer :: provided, rank, arguments

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  arguments = command_argument_count()
  call get_command_argument(1, paths(1))
  call get_command_argument(2, paths(2))
  if (arguments > 2 .or. any(paths(:)(1:1) == '-')) then
    if (rank == 0) write (error_unit, '(a)') 'usage: yambo_bse [[IN] OUT]'
    call MPI_Finalize()
    stop merge(0, 2, any(paths(1) == ['-h    ', '--help'])), quiet=.true.
  else if (arguments == 2) then
    call start_calculation(trim(paths(1)))
  else
    call start_calculation()
    paths(2) = paths(1)
    if (arguments == 0) paths(2) = 'ndb.BS_PAR_Q1'
  end if

  call own_blocks(boxes, which)
  todo = which > 0
  call write_kernel(paths(2))
  print '(3(a, i0), 2a)', 'rank ', rank, ' wrote ', count(todo), ' of its ', size(todo), ' blocks to ', trim(paths(2))
  call MPI_Finalize()

contains

  subroutine write_kernel(path)
    character(*), intent(in) :: path
    type(slabio_schema) :: schema
    type(slabio_dimension) :: k, h, columns
    type(slabio_variable) :: variables(size(names) + 2)
    type(slabio_writer) :: writer
    logical, allocatable :: lacking(:)
    integer :: i, m, stat

    k = schema%dimension('BS_K_dim', size(energies))
    h = schema%dimension('BS_H_dim', size(energies))
    columns = schema%dimension('n_transition_variables', size(table, 1))
    do m = 1, size(names)
      variables(m) = schema%variable(names(m), slabio_complex(sp), [k, k], triangle=triangles(m))
    end do
    variables(m) = schema%variable('BS_EH_ENERGIES', slabio_real(sp), [h])
    variables(m + 1) = schema%variable('BS_TABLE', slabio_integer(kind(table)), [columns, h])

    call writer%open(MPI_COMM_WORLD, path, schema, mode=slabio_resume, fingerprint=fingerprint(), stat=stat)
    if (stat /= 0) then
      ! `slabio copy --fill-is-missing` makes of a stock kernel a file with no fingerprint and no triangles, which
      ! can only be appended to. Any other error comes again, and ends the run.
      call writer%open(MPI_COMM_WORLD, path, schema, fingerprint=fingerprint(), &
                       mode=merge(slabio_append, slabio_resume, stat == slabio_error_schema_mismatch))
    end if
    do m = 1, size(variables)
      call writer%plan(variables(m), pack(boxes, which == m), lacking)
      todo = unpack(lacking, which == m, todo)
    end do
    do i = 1, size(boxes)
      if (.not. todo(i)) cycle
      associate (variable => variables(which(i)), first => boxes(i)%start, last => boxes(i)%start + boxes(i)%count - 1)
        if (which(i) <= size(names)) call writer%put(variable, compute(which(i), boxes(i)), box=boxes(i))
        if (which(i) == size(names) + 1) call writer%put(variable, energies(first(1):last(1)), box=boxes(i))
        if (which(i) == size(names) + 2) call writer%put(variable, table(:, first(2):last(2)), box=boxes(i))
      end associate
    end do
    call writer%close()
    call schema%free()
  end subroutine

end program
