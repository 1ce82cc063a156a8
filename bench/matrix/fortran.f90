!> The matrix workload as a Fortran program writes it.
subroutine write_kernel_in_fortran(comm, path, length, side, hint, count, places, values) bind(c)
  use, intrinsic :: iso_c_binding
  use slabio
  implicit none (type, external)
  integer(c_int), value :: comm, length, side, hint, count
  character(kind=c_char), intent(in) :: path(length)
  integer(c_int), intent(in) :: places(2, 2, count)  !< each block's start and count
  type(c_ptr), intent(in) :: values(count)
  complex(c_float_complex), pointer :: mat(:, :)
  type(slabio_schema) :: schema
  type(slabio_dimension) :: n
  type(slabio_variable) :: kernel
  type(slabio_writer) :: writer
  integer :: i

  n = schema%dimension('n', side)
  kernel = schema%variable('kernel', slabio_complex64, [n, n], block=pack([hint, hint], hint > 0), triangle=slabio_upper)
  call writer%open(comm, transfer(path, repeat(' ', length)), schema)
  call writer%plan(kernel, [(slabio_box(places(:, 1, i), places(:, 2, i)), i=1, count)])
  do i = 1, count
    call c_f_pointer(values(i), mat, places(:, 2, i))
    call writer%put(kernel, mat, start=places(:, 1, i))
  end do
  call writer%close()
  call schema%free()
end subroutine
