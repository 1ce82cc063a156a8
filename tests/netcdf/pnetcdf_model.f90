! A model that writes through PnetCDF's Fortran module, and knows nothing of slabio.
program model
    use mpi
    use pnetcdf
    implicit none
    integer, parameter :: offset = MPI_OFFSET_KIND
    integer :: rank, file, x, y, time, heat, step, i, error, requests(1), statuses(1)
    double precision :: values(4, 3), found(4, 6)

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call check(nf90mpi_create(MPI_COMM_WORLD, "model.nc", NF90_64BIT_DATA, MPI_INFO_NULL, file))
    call check(nf90mpi_def_dim(file, "x", 4_offset, x))
    call check(nf90mpi_def_dim(file, "y", 6_offset, y))
    call check(nf90mpi_def_dim(file, "time", NF90MPI_UNLIMITED, time))
    call check(nf90mpi_def_var(file, "heat", NF90_FLOAT, [x, y, time], heat))
    call check(nf90mpi_put_att(file, heat, "units", "K"))
    call check(nf90mpi_enddef(file))
    do step = 1, 3
        values = reshape([(100 * step + 12 * rank + i, i=1, 12)], [4, 3])
        call check(nf90mpi_iput_var(file, heat, values, requests(1), int([1, 1 + 3 * rank, step], offset), &
                                    int([4, 3, 1], offset)))
        call check(nf90mpi_wait_all(file, 1, requests, statuses))
    end do
    call check(nf90mpi_get_var_all(file, heat, found, int([1, 1, 2], offset), int([4, 6, 1], offset)))
    call check(nf90mpi_close(file))
    if (rank == 0) print "(f0.1)", sum(found)
    call MPI_Finalize(error)

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status /= NF90_NOERR) error stop "a call has failed"
    end subroutine
end program
