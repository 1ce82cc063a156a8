!> Boxes of cells.
module slabio_boxes
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int32, int64
  use slabio_constants, only: slabio_max_dimensions
  implicit none (type, external)
  private
  public :: slabio_box

  !> `count` cells from `start` on. Beyond its `dimensions`, both are 1.
  type, bind(c) :: slabio_box
    integer(c_int) :: dimensions = -1
    integer(c_int64_t) :: start(slabio_max_dimensions) = 1
    integer(c_int64_t) :: count(slabio_max_dimensions) = 1
  end type

  !> slabio_box(start, count). What is wrong with it is reported by the call that uses it.
  interface slabio_box
    module procedure box_64_64, box_32_32, box_32_64, box_64_32
  end interface

contains

  pure type(slabio_box) function box_64_64(start, count) result(box)
    integer(int64), intent(in) :: start(:), count(:)
    if (size(start) /= size(count)) return
    box%dimensions = size(start)
    if (size(start) > slabio_max_dimensions) return
    box%start(:size(start)) = start
    box%count(:size(count)) = count
  end function

  pure type(slabio_box) function box_32_32(start, count) result(box)
    integer(int32), intent(in) :: start(:), count(:)
    box = box_64_64(int(start, int64), int(count, int64))
  end function

  pure type(slabio_box) function box_32_64(start, count) result(box)
    integer(int32), intent(in) :: start(:)
    integer(int64), intent(in) :: count(:)
    box = box_64_64(int(start, int64), count)
  end function

  pure type(slabio_box) function box_64_32(start, count) result(box)
    integer(int64), intent(in) :: start(:)
    integer(int32), intent(in) :: count(:)
    box = box_64_64(start, int(count, int64))
  end function

end module
