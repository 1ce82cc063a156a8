! same_kernel A B: fails unless netCDF-Fortran finds the same bits in both files' triangle and side arrays.
program same_kernel
  use, intrinsic :: iso_fortran_env, only: int32
  use netcdf
  implicit none
  integer(int32), allocatable :: kernel(:, :, :, :), energies(:, :), table(:, :, :)
  integer :: i, j

  do i = 1, 2
    call load(i)
  end do
  do j = 1, size(energies, 1)
    if (any(kernel(:, :j, j, 1) /= kernel(:, :j, j, 2))) error stop 'the kernels differ'
  end do
  if (any(energies(:, 1) /= energies(:, 2))) error stop 'the energies differ'
  if (any(table(:, :, 1) /= table(:, :, 2))) error stop 'the tables differ'
  print '(i0, a)', size(energies, 1), ' transitions are the same'

contains

  subroutine load(number)
    integer, intent(in) :: number
    character(4096) :: path
    real, allocatable :: matrix(:, :, :), vector(:)
    integer :: file, id, n
    call get_command_argument(number, path)
    call check(nf90_open(trim(path), nf90_nowrite, file))
    call check(nf90_inq_dimid(file, 'BS_K_dim', id))
    call check(nf90_inquire_dimension(file, id, len=n))
    if (number == 1) allocate (kernel(2, n, n, 2), energies(n, 2), table(5, n, 2))
    if (n /= size(energies, 1)) error stop 'the sizes differ'
    allocate (matrix(2, n, n), vector(n))
    call check(nf90_inq_varid(file, 'BSE_RESONANT', id))
    call check(nf90_get_var(file, id, matrix))
    call check(nf90_inq_varid(file, 'BS_EH_ENERGIES', id))
    call check(nf90_get_var(file, id, vector))
    call check(nf90_inq_varid(file, 'BS_TABLE', id))
    call check(nf90_get_var(file, id, table(:, :, number)))
    call check(nf90_close(file))
    kernel(:, :, :, number) = reshape(transfer(matrix, [0_int32]), [2, n, n])
    energies(:, number) = transfer(vector, [0_int32])
  end subroutine

  subroutine check(status)
    integer, intent(in) :: status
    if (status /= nf90_noerr) error stop trim(nf90_strerror(status))
  end subroutine

end program
