! An ocean's surface temperature, which spreads between the coasts and follows the sun. It is written as CF asks, packed
! into 16 bits, while the model goes on.
!
!     mpiexec -n 3 ocean sst.nc 30     runs up to day 30, or goes on from the file's last day, on any ranks

program ocean
  use, intrinsic :: iso_fortran_env, only: error_unit, int16, real64
  use mpi_f08
  use slabio
  implicit none (type, external)
  integer, parameter :: dp = real64, nx = 72, ny = 36
  real(dp), parameter :: degree = atan(1.0_dp)/45
  character(4096) :: path, word
  integer :: provided, rank, ranks, first, last, days, day, i, j, stat
  real(dp) :: lon(nx), lat(0:ny + 1)
  real(dp), allocatable :: sst(:, :)  ! a band of latitudes, with a halo all round
  logical, allocatable :: sea(:, :)
  type(slabio_writer) :: writer
  type(slabio_variable) :: time, temperature
  type(slabio_map) :: wet

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call get_command_argument(1, path)
  call get_command_argument(2, word)
  read (word, *, iostat=stat) days
  if (command_argument_count() /= 2 .or. stat /= 0 .or. ranks > ny) then
    if (rank == 0) write (error_unit, '(a)') 'usage: ocean FILE DAYS, on 36 ranks at most'
    call MPI_Finalize()
    stop merge(0, 2, any(path == ['-h    ', '--help'])), quiet=.true.
  end if

  first = rank*ny/ranks + 1
  last = (rank + 1)*ny/ranks
  lon = [(5*i - 2.5_dp, i=1, nx)]
  lat = [(5*j - 92.5_dp, j=0, ny + 1)]
  allocate (sst(0:nx + 1, first - 1:last + 1), source=10.0_dp)
  allocate (sea(0:nx + 1, first - 1:last + 1))
  do j = first - 1, last + 1
    sea(:, j) = [(abs(lat(j)) < 80 .and. sin(2*(5*i - 2.5_dp)*degree)*cos(lat(j)*degree) < 0.6_dp, i=0, nx + 1)]
  end do
  ! Each element's cell in the file, or 0 for land and the halo.
  call wet%create([((merge(i + nx*(j - 1), 0, sea(i, j) .and. i >= 1 .and. i <= nx .and. j >= first .and. j <= last), &
                     i=0, nx + 1), j=first - 1, last + 1)])

  call open_output()
  if (writer%steps() > 0) call writer%get(temperature, sst, map=wet)
  do while (writer%steps() < days)
    call advance()
    call writer%next_step(day)
    if (rank == 0) call writer%put(time, day)
    call writer%put(temperature, sst, map=wet)
  end do
  write (word, '(a, i0)') 'ocean ran up to day ', writer%steps()
  call writer%attribute('history', word)
  call writer%close()
  call wet%free()
  call MPI_Finalize()

contains

  subroutine open_output()
    type(slabio_schema) :: schema
    type(slabio_settings) :: settings
    type(slabio_dimension) :: x, y, t
    type(slabio_variable) :: longitude, latitude, mask
    x = schema%dimension('lon', nx)
    y = schema%dimension('lat', ny)
    t = schema%unlimited_dimension('time')
    longitude = schema%variable('lon', slabio_float32, [x])
    latitude = schema%variable('lat', slabio_float32, [y])
    time = schema%variable('time', slabio_float64, [t])
    mask = schema%variable('sea', slabio_int8, [x, y])
    temperature = schema%variable('sst', slabio_int16, [x, y, t], fill_value=-huge(1_int16), masked=.true.)
    call describe(schema, longitude, 'longitude', 'degrees_east')
    call describe(schema, latitude, 'latitude', 'degrees_north')
    call describe(schema, time, 'time', 'days since 2000-01-01')
    call describe(schema, mask, 'sea_binary_mask', '1')
    call describe(schema, temperature, 'sea_surface_temperature', 'degC')
    call schema%attribute('scale_factor', 0.001_dp, temperature)
    call schema%attribute('add_offset', 15.0_dp, temperature)
    call schema%attribute('Conventions', 'CF-1.11')

    call settings%set('sync.background', 'true')
    call writer%open(MPI_COMM_WORLD, path, schema, mode=slabio_resume, settings=settings)
    if (rank == 0) call writer%put(longitude, lon)
    if (rank == 0) call writer%put(latitude, lat(1:ny))
    call writer%put(mask, sea(1:nx, first:last), start=[1, first])
    call settings%free()
    call schema%free()
  end subroutine

  subroutine describe(schema, variable, standard_name, units)
    type(slabio_schema), intent(inout) :: schema
    type(slabio_variable), intent(in) :: variable
    character(*), intent(in) :: standard_name, units
    call schema%attribute('standard_name', standard_name, variable)
    call schema%attribute('units', units, variable)
  end subroutine

  subroutine advance()
    real(dp) :: change(nx, first:last)
    integer :: north, south
    north = merge(rank + 1, MPI_PROC_NULL, rank + 1 < ranks)
    south = merge(rank - 1, MPI_PROC_NULL, rank > 0)
    call MPI_Sendrecv(sst(1:nx, last), nx, MPI_DOUBLE_PRECISION, north, 0, sst(1:nx, first - 1), nx, &
                      MPI_DOUBLE_PRECISION, south, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(sst(1:nx, first), nx, MPI_DOUBLE_PRECISION, south, 1, sst(1:nx, last + 1), nx, &
                      MPI_DOUBLE_PRECISION, north, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    sst(0, :) = sst(nx, :)
    sst(nx + 1, :) = sst(1, :)
    change = 0.1_dp*(inflow(-1, 0) + inflow(1, 0) + inflow(0, -1) + inflow(0, 1)) + &
             0.05_dp*(spread(30*cos(lat(first:last)*degree) - 2, 1, nx) - sst(1:nx, first:last))
    where (sea(1:nx, first:last)) sst(1:nx, first:last) = sst(1:nx, first:last) + change
  end subroutine

  !> From the neighbour on one side, if that is no land.
  function inflow(di, dj)
    integer, intent(in) :: di, dj
    real(dp) :: inflow(nx, first:last)
    inflow = merge(sst(1 + di:nx + di, first + dj:last + dj) - sst(1:nx, first:last), 0.0_dp, &
                   sea(1 + di:nx + di, first + dj:last + dj))
  end function

end program
