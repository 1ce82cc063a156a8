!> Batches.
module slabio_batches
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_boxes, only: slabio_box
  use slabio_constants
  use slabio_maps, only: slabio_map
  use slabio_pieces
  use slabio_variables, only: slabio_variable
  implicit none (type, external)
  private

  !> Pieces of any variables, for `put_all` and `get_all`. It refers to the program's arrays, so `add` compiles only
  !> with pointers and targets.
  type, public :: slabio_batch
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure, private :: add_int8, add_int16, add_int32, add_int64, &
      add_real32, add_real64, add_complex, add_double_complex, add_text, add_logical, add_c_bool
    generic :: add => add_int8, add_int16, add_int32, add_int64, &
      add_real32, add_real64, add_complex, add_double_complex, add_text, add_logical, add_c_bool
    procedure :: free
  end type

  procedure(piece_call), bind(c) :: slabio_batch_add

  interface
    integer(c_int) function slabio_batch_create(batch) bind(c)
      import
      type(c_ptr), intent(out) :: batch
    end function

    subroutine slabio_batch_free(batch) bind(c)
      import
      type(c_ptr), value :: batch
    end subroutine
  end interface

contains

  !> Afterwards it is empty, and can be filled again.
  subroutine free(self)
    class(slabio_batch), intent(inout) :: self
    call slabio_batch_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

  subroutine add_int8(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    integer(int8), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int8
    include 'add.inc'
  end subroutine

  subroutine add_int16(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    integer(int16), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int16
    include 'add.inc'
  end subroutine

  subroutine add_int32(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    integer(int32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int32
    include 'add.inc'
  end subroutine

  subroutine add_int64(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    integer(int64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_int64
    include 'add.inc'
  end subroutine

  subroutine add_real32(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    real(real32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_float32
    include 'add.inc'
  end subroutine

  subroutine add_real64(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    real(real64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_float64
    include 'add.inc'
  end subroutine

  subroutine add_complex(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    complex(real32), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_complex64
    include 'add.inc'
  end subroutine

  subroutine add_double_complex(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    complex(real64), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_complex128
    include 'add.inc'
  end subroutine

  subroutine add_text(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    character(*), intent(in), pointer :: values(..)
    integer, parameter :: type = slabio_char
    include 'add.inc'
  end subroutine

  subroutine add_logical(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    logical, intent(in), pointer :: values(..)
    integer, parameter :: type = default_logical_type
    include 'add.inc'
  end subroutine

  subroutine add_c_bool(self, variable, values, start, count, stride, box, map, step, stream, stat, errmsg)
    logical(c_bool), intent(in), pointer :: values(..)
    integer, parameter :: type = c_bool_type
    include 'add.inc'
  end subroutine

end module
