! fortran_scenario NAME PATH: what the Python tests watch from outside.
program scenario
  use, intrinsic :: iso_fortran_env, only: real64
  use mpi
  use slabio
  implicit none
  character(4096) :: name, path
  type(slabio_schema) :: schema
  type(slabio_dimension) :: x, y, time
  type(slabio_variable) :: v
  type(slabio_writer) :: writer
  type(slabio_settings) :: settings
  real(real64), allocatable :: a(:, :)
  integer :: rank, error, i, j, before

  call get_command_argument(1, name)
  call get_command_argument(2, path)
  if (name /= 'too_early') call MPI_Init(error)
  if (name /= 'too_early') call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  x = schema%dimension('x', merge(4096, 3, name == 'large_slice'))
  y = schema%dimension('y', 4096)

  select case (name)
  case ('layout')
    time = schema%unlimited_dimension('time')
    v = schema%variable('v', slabio_float64, [x, y, time], chunks=[2, 100])
    call schema%attribute('range', [1, 2], v)
    call writer%open(MPI_COMM_WORLD, path, schema)
    a = reshape([((i + 10*j, i=1, 3), j=1, 4096)], [3, 4096])
    call writer%next_step()
    call writer%next_step()
    call writer%put(v, a, step=1)
    do i = 1, 3
      call writer%put(v, -a(i, :), start=[i, 1], count=[1, 4096])
    end do
  case ('large_slice')  ! Prints by how many MiB a put of 128 MiB raises the peak of memory.
    v = schema%variable('v', slabio_float64, [x, y])
    allocate (a(8192, 4096), source=1.0_real64)
    call settings%set('write.buffer', '1 MiB')
    call writer%open(MPI_COMM_WORLD, path, schema, settings=settings)
    before = peak_mib()
    call writer%put(v, a(::2, :))
    call writer%get(v, a(2::2, :))
    print '(i0)', peak_mib() - before
  case default  ! Rank 1 fails without `stat`, and the others wait for it.
    v = schema%variable('v', slabio_float64, [x, y])
    call writer%open(MPI_COMM_WORLD, path, schema)
    call writer%put(v, [1.0_real64, 2.0_real64], start=[1 + 2*rank, 7])
  end select
  if (name /= 'layout') call writer%close()  ! MPI_Finalize closes it.
  call MPI_Finalize(error)

contains

  integer function peak_mib()
    character(80) :: line
    integer :: unit
    open (newunit=unit, file='/proc/self/status', action='read')
    line = ''
    do while (line(:6) /= 'VmHWM:')
      read (unit, '(a)') line
    end do
    close (unit)
    read (line(7:), *) peak_mib
    peak_mib = peak_mib/1024
  end function

end program
