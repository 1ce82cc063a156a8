!> What the Fortran tests share.
module checks
  use, intrinsic :: iso_fortran_env, only: error_unit
  implicit none
  private
  public :: rank, ranks, failures, stat, message, path, check, check_error, same

  integer :: rank, ranks, failures = 0, stat
  character(400) :: message

contains

  function path(name)
    character(*), intent(in) :: name
    character(:), allocatable :: path
    character(8) :: extension
    call get_command_argument(1, extension)
    path = name//trim(extension)
  end function

  subroutine check(condition, what)
    logical, intent(in) :: condition
    character(*), intent(in) :: what
    if (condition) return
    failures = failures + 1
    write (error_unit, '(a, i0, 2a)') 'FAILED on rank ', rank, ': ', what
  end subroutine

  !> Of the last call that got `stat` and `message`.
  subroutine check_error(code, part)
    integer, intent(in) :: code
    character(*), intent(in) :: part
    call check(stat == code .and. index(message, part) > 0, 'wanted "'//part//'", got "'//trim(message)//'"')
    message = ''
  end subroutine

  elemental logical function same(a, b)
    double precision, intent(in) :: a, b
    same = a <= b .and. a >= b
  end function

end module
