!> The named numbers, which are those of the C API.
module slabio_constants
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  implicit none (type, external)
  private :: int8, int16, int32, int64, real32, real64

  integer, parameter :: slabio_max_dimensions = 8

  ! Values of `stat`.
  integer, parameter :: slabio_ok = 0, slabio_error_invalid_argument = 1, slabio_error_schema_mismatch = 2, &
    slabio_error_settings = 3, slabio_error_io = 4, slabio_error_bad_file = 5, slabio_error_unsupported = 6, &
    slabio_error_not_found = 7, slabio_error_exists = 8, slabio_error_locked = 9, slabio_error_missing_data = 10, &
    slabio_error_usage = 11, slabio_error_rank_left = 12, slabio_error_out_of_memory = 13, &
    slabio_error_internal = 14, slabio_error_device = 15

  integer, parameter :: slabio_int8 = 0, slabio_uint8 = 1, slabio_int16 = 2, slabio_uint16 = 3, slabio_int32 = 4, &
    slabio_uint32 = 5, slabio_int64 = 6, slabio_uint64 = 7, slabio_float32 = 8, slabio_float64 = 9, &
    slabio_complex64 = 10, slabio_complex128 = 11, slabio_char = 12

  integer, parameter :: slabio_chunks_auto = 0, slabio_chunks_contiguous = 1, slabio_chunks_bands_sqrt_k = 2, &
    slabio_chunks_bands_max_k = 3, slabio_chunks_matrix_over_k = 4
  !> As Fortran sees a matrix: in the upper triangle, row <= column.
  integer, parameter :: slabio_no_triangle = 0, slabio_lower = 1, slabio_upper = 2

  integer, parameter :: slabio_codec_none = 1, slabio_codec_deflate = 2, slabio_codec_zstd = 3
  integer, parameter :: slabio_fill_none = 1, slabio_fill_unwritten = 2, slabio_fill_first = 3
  integer, parameter :: slabio_missing_error = 0, slabio_missing_fill = 1

  integer, parameter :: slabio_create = 0, slabio_resume = 1, slabio_create_new = 2, slabio_append = 3
  integer, parameter :: slabio_found_new_file = 0, slabio_found_partial = 1, slabio_found_complete = 2

  integer, parameter :: slabio_format_netcdf4 = 1, slabio_format_hdf5 = 2, slabio_format_cdf5 = 3
  integer, parameter :: slabio_file_complete = 0, slabio_file_partial = 1, slabio_file_open = 2, &
    slabio_file_foreign = 3
  integer, parameter :: slabio_flaw_missing = 0, slabio_flaw_corrupt = 1, slabio_flaw_unreadable = 2

  integer, parameter :: slabio_stats_exact = 0, slabio_stats_bounds = 1, slabio_stats_partial = 2, &
    slabio_stats_absent = 3
  integer, parameter :: slabio_part_either = 0, slabio_part_real = 1, slabio_part_imag = 2, &
    slabio_part_magnitude = 3

contains

  ! The type of a kind. Where there is none it is -1, which every call refuses.

  pure integer function slabio_integer(kind)
    integer, intent(in) :: kind
    slabio_integer = max(-1, 2*findloc([int8, int16, int32, int64], kind, 1) - 2)
  end function

  pure integer function slabio_real(kind)
    integer, intent(in) :: kind
    slabio_real = merge(slabio_float32, merge(slabio_float64, -1, kind == real64), kind == real32)
  end function

  pure integer function slabio_complex(kind)
    integer, intent(in) :: kind
    slabio_complex = merge(slabio_complex64, merge(slabio_complex128, -1, kind == real64), kind == real32)
  end function

end module
