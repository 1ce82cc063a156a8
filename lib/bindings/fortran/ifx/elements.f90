!> The type of an argument that takes any, for ifx.
!>
!> Its descriptor of a TYPE(*) or CLASS(*) argument calls every element a derived type, and it describes logicals as
!> integers. So sources.cmake makes those arguments CLASS(*), whose dynamic type Fortran can ask for.
module slabio_elements
  use, intrinsic :: iso_fortran_env, only: int8, int16, int32, int64, real32, real64
  use slabio_constants
  use slabio_descriptors, only: described_element, element_kind
  implicit none (type, external)
  private
  public :: element_of

contains

  type(element_kind) function element_of(array) result(element)
    class(*), intent(in) :: array(..)
    element = described_element(array)
    element%type = -1
    if (holds(0_int8)) element%type = slabio_int8
    if (holds(0_int16)) element%type = slabio_int16
    if (holds(0_int32)) element%type = slabio_int32
    if (holds(0_int64)) element%type = slabio_int64
    if (holds(0.0_real32)) element%type = slabio_float32
    if (holds(0.0_real64)) element%type = slabio_float64
    if (holds((0.0_real32, 0.0_real32))) element%type = slabio_complex64
    if (holds((0.0_real64, 0.0_real64))) element%type = slabio_complex128
    element%is_text = is_like(array, '')
    element%is_logical = holds(.true.)
    element%is_derived = .not. (is_like(array, 0) .or. is_like(array, 0.0) .or. is_like(array, (0.0, 0.0)) .or. &
                                is_like(array, .true.) .or. element%is_text)

  contains

    logical function holds(sample)
      class(*), intent(in) :: sample
      holds = is_like(array, sample) .and. 8*element%bytes == storage_size(sample)
    end function

  end function

  !> Whether the two have one type, kinds aside. ifx 2026 cannot compile this for an array of assumed rank.
  logical function is_like(array, sample)
    class(*), intent(in) :: array(..), sample
    is_like = .false.
    select rank (array)
    rank (0); is_like = same_type_as(array, sample)
    rank (1); is_like = same_type_as(array, sample)
    rank (2); is_like = same_type_as(array, sample)
    rank (3); is_like = same_type_as(array, sample)
    rank (4); is_like = same_type_as(array, sample)
    rank (5); is_like = same_type_as(array, sample)
    rank (6); is_like = same_type_as(array, sample)
    rank (7); is_like = same_type_as(array, sample)
    rank (8); is_like = same_type_as(array, sample)
    rank (9); is_like = same_type_as(array, sample)
    rank (10); is_like = same_type_as(array, sample)
    rank (11); is_like = same_type_as(array, sample)
    rank (12); is_like = same_type_as(array, sample)
    rank (13); is_like = same_type_as(array, sample)
    rank (14); is_like = same_type_as(array, sample)
    rank (15); is_like = same_type_as(array, sample)
    rank (*); is_like = same_type_as(array, sample)
    end select
  end function

end module
