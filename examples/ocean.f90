! An ocean's surface temperature, which spreads between the coasts and follows the sun. Each day goes into a history
! file, as CF asks and packed into 16 bits, while the model goes on. Every fifth day goes into a restart file too.
!
!     mpiexec -n 3 ocean sst.nc 30     runs up to day 30. After a kill, the same command goes on, on any ranks

program ocean
  use, intrinsic :: iso_fortran_env, only: error_unit, int16, real64
  use mpi_f08
  use slabio
  implicit none (type, external)
  integer, parameter :: dp = real64, nx = 72, ny = 36, days_between_restarts = 5
  real(dp), parameter :: degree = atan(1.0_dp)/45
  character(4096) :: path, word
  integer :: provided, rank, ranks, first, last, days, day, i, j, stat
  real(dp) :: lon(nx), lat(0:ny + 1)
  real(dp), allocatable :: sst(:, :)  ! a band of latitudes, with a halo all round
  logical, allocatable :: sea(:, :)
  type(slabio_writer) :: history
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

  call open_history()
  day = history%steps()
  if (history%found() /= slabio_found_complete .or. day < days) then
    call read_restart(day)
    call history%rewind_to_step(day + 1)
    do while (history%steps() < days)
      call advance()
      call history%next_step(day)
      if (rank == 0) call history%put(time, day)
      call history%put(temperature, sst, map=wet)
      call history%end_step()
      if (mod(day, days_between_restarts) == 0) call write_restart()
    end do
  end if
  write (word, '(a, i0)') 'ocean ran up to day ', history%steps()
  call history%attribute('history', word)
  call history%close()
  call wet%free()
  call MPI_Finalize()

contains

  subroutine open_history()
    type(slabio_schema) :: schema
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

    call history%open(MPI_COMM_WORLD, path, schema, mode=slabio_resume)
    if (rank == 0) call history%put(longitude, lon)
    if (rank == 0) call history%put(latitude, lat(1:ny))
    call history%put(mask, sea(1:nx, first:last), start=[1, first])
    call schema%free()
  end subroutine

  !> Two files take turns, so that one is whole while the other is written.
  function restart_path(turn)
    integer, intent(in) :: turn
    character(:), allocatable :: restart_path
    restart_path = trim(path)//merge('.restart0.nc', '.restart1.nc', mod(turn, 2) == 0)
  end function

  subroutine write_restart()
    type(slabio_schema) :: schema
    type(slabio_writer) :: restart
    type(slabio_dimension) :: x, y
    type(slabio_variable) :: state
    x = schema%dimension('lon', nx)
    y = schema%dimension('lat', ny)
    state = schema%variable('sst', slabio_float64, [x, y], masked=.true.)
    call schema%attribute('day', day)
    call restart%open(MPI_COMM_WORLD, restart_path(day/days_between_restarts), schema)
    call restart%put(state, sst, map=wet)
    call restart%close()
    call schema%free()
  end subroutine

  !> The latest that is complete, of a day that the history has. With none, the day is 0.
  subroutine read_restart(latest)
    integer, intent(out) :: latest
    type(slabio_reader) :: restart
    type(slabio_file_info) :: info
    integer :: turn, its_day, last_day
    latest = 0
    last_day = min(history%steps(), days)
    do turn = 0, 1
      call restart%open(MPI_COMM_WORLD, restart_path(turn), stat=stat)
      if (stat /= slabio_ok) cycle
      info = restart%info()
      call restart%schema%get_attribute('day', its_day)
      if (info%state == slabio_file_complete .and. its_day > latest .and. its_day <= last_day) then
        call restart%get(restart%variable('sst'), sst, map=wet)
        latest = its_day
      end if
      call restart%close()
    end do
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
