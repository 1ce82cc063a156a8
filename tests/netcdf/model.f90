! A netcdf-fortran program that knows nothing of slabio: it writes records, reopens the file, and adds more.
program model
  use netcdf
  implicit none
  include 'mpif.h'
  integer, parameter :: nx = 6, ny = 4
  integer :: rank, ranks, ierr, file, dims(3), heat, clock, step, i
  real(8) :: values(nx, ny)
  real :: found(nx, ny)

  call mpi_init(ierr)
  call mpi_comm_rank(mpi_comm_world, rank, ierr)
  call mpi_comm_size(mpi_comm_world, ranks, ierr)
  call check(nf90_create('model.nc', ior(nf90_netcdf4, nf90_mpiio), file, comm=mpi_comm_world, info=mpi_info_null))
  call check(nf90_def_dim(file, 'x', nx, dims(1)))
  call check(nf90_def_dim(file, 'y', ny*ranks, dims(2)))
  call check(nf90_def_dim(file, 'time', nf90_unlimited, dims(3)))
  call check(nf90_def_var(file, 'time', nf90_double, dims(3:3), clock))
  call check(nf90_def_var(file, 'heat', nf90_float, dims, heat, deflate_level=2, shuffle=.true.))
  call check(nf90_put_att(file, heat, 'units', 'K'))
  call check(nf90_enddef(file))
  do step = 1, 4
    if (step == 3) then
      call check(nf90_close(file))
      call check(nf90_open_par('model.nc', nf90_write, mpi_comm_world, mpi_info_null, file))
    end if
    call check(nf90_var_par_access(file, clock, nf90_collective))
    call check(nf90_var_par_access(file, heat, nf90_collective))
    values = reshape([(i + 100*step + 0.5d0*rank, i=1, nx*ny)], [nx, ny])
    call check(nf90_put_var(file, clock, [0.25d0*step], [step]))
    call check(nf90_put_var(file, heat, values, [1, 1 + ny*rank, step]))
  end do
  call check(nf90_get_var(file, heat, found, [1, 1 + ny*(ranks - 1 - rank), 4]))
  if (rank == 0) print '(f0.1)', sum(found)
  call check(nf90_close(file))
  call mpi_finalize(ierr)

contains

  subroutine check(status)
    integer, intent(in) :: status
    if (status == nf90_noerr) return
    print *, trim(nf90_strerror(status))
    error stop 1
  end subroutine
end program
