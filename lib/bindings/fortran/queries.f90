!> The part of a reader that answers from the statistics.
module slabio_queries
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: flag_of, integer_of, number_of
  use slabio_boxes, only: slabio_box
  use slabio_c_api
  use slabio_constants, only: slabio_stats_absent
  use slabio_files, only: slabio_file
  use slabio_outcomes, only: outcome
  use slabio_texts, only: text_at
  use slabio_variables, only: slabio_variable, name_of
  implicit none (type, external)
  private

  type, abstract, extends(slabio_file), public :: slabio_searchable
  contains
    procedure :: stats
    procedure :: block_stats
    procedure :: find
  end type

  !> The extremes of some real numbers: NaN where `count` is 0.
  type, public :: slabio_range
    real(c_double) :: min = 0, max = 0
    integer(c_int64_t) :: integer_min = 0, integer_max = 0  !< exact, for a variable of integers
    integer(c_int64_t) :: count = 0                         !< values that are neither NaN nor the fill value
    integer(c_int64_t) :: nan_count = 0
  end type

  type, public :: slabio_statistics
    integer :: quality = slabio_stats_absent
    character(:), allocatable :: reason  !< why they are not exact
    type(slabio_range) :: re, im
  end type

  type, extends(slabio_statistics), public :: slabio_block_statistics
    type(slabio_box) :: box
    integer(c_int64_t) :: cells = 0
  end type

  type, public :: slabio_matches
    integer(c_int64_t), allocatable :: cells(:, :)  !< a column for each match, in array element order
    real(c_double), allocatable :: re(:), im(:)
    integer(c_int64_t), allocatable :: integers(:)  !< exact, for a variable of integers
    logical :: has_more = .false.                   !< beyond the limit
    integer(c_int64_t) :: blocks = 0, blocks_read = 0, cells_read = 0
  end type

contains

  pure type(slabio_range) function range_from(own)
    type(c_range), intent(in) :: own
    range_from = slabio_range(own%min%real, own%max%real, own%min%integer, own%max%integer, own%count, own%nan_count)
  end function

  subroutine copy_statistics(own, copy)
    type(c_statistics), intent(in) :: own
    type(slabio_statistics), intent(inout) :: copy
    copy%quality = own%quality
    copy%reason = text_at(own%reason)
    copy%re = range_from(own%real)
    copy%im = range_from(own%imag)
  end subroutine

  !> Of the written cells, or of those in one step. No data is read.
  type(slabio_statistics) function stats(self, variable, step, stat, errmsg)
    class(slabio_searchable), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    class(*), intent(in), optional :: step
    include 'status.inc'
    type(outcome) :: result
    type(c_statistics) :: own
    integer(c_size_t), allocatable :: own_step
    own%quality = slabio_stats_absent
    if (present(step)) own_step = integer_of(step, 'step', result)
    if (result%ok()) call result%note(c_reader_stats(self%handle, name_of(variable), own_step, own))
    call copy_statistics(own, stats)
    call result%report(stat, errmsg)
  end function

  !> The same for each block.
  function block_stats(self, variable, step, stat, errmsg) result(blocks)
    class(slabio_searchable), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    class(*), intent(in), optional :: step
    include 'status.inc'
    type(slabio_block_statistics), allocatable :: blocks(:)
    type(outcome) :: result
    type(c_block_statistics), pointer :: own(:)
    integer(c_size_t), allocatable :: own_step
    type(c_ptr) :: list
    integer(c_size_t) :: count, i
    list = c_null_ptr
    count = 0
    if (present(step)) own_step = integer_of(step, 'step', result)
    if (result%ok()) call result%note(c_reader_block_stats(self%handle, name_of(variable), own_step, list, count))
    call c_f_pointer(list, own, [count])
    allocate (blocks(count))
    do i = 1, count
      call copy_statistics(own(i)%stats, blocks(i)%slabio_statistics)
      blocks(i)%box = own(i)%box
      blocks(i)%cells = own(i)%cells
    end do
    call c_free(list)
    call result%report(stat, errmsg)
  end function

  !> The cells with above < value < below, and NaNs if asked. It reads only the blocks that can match.
  function find(self, variable, above, below, nan, part, step, box, limit, stat, errmsg) result(found)
    class(slabio_searchable), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    class(*), intent(in), optional :: above, below, step, limit
    logical, intent(in), optional :: nan
    integer, intent(in), optional :: part
    type(slabio_box), intent(in), optional, target :: box
    include 'status.inc'
    type(slabio_matches) :: found
    type(outcome) :: result
    type(c_value_range) :: range
    type(c_find_result) :: own
    integer(c_size_t), target :: own_step, own_limit
    range%above = number_of(above, 'above', result)
    range%below = number_of(below, 'below', result)
    range%nan = flag_of(nan)
    own_step = integer_of(step, 'step', result)
    own_limit = integer_of(limit, 'limit', result)
    if (present(part)) range%part = part
    if (present(step)) range%step = c_loc(own_step)
    if (present(box)) range%box = c_loc(box)
    if (present(limit)) range%limit = c_loc(own_limit)
    if (result%ok()) call result%note(c_reader_find(self%handle, name_of(variable), range, own))
    call copy_matches(own, found)
    call c_free(own%matches)
    call result%report(stat, errmsg)
  end function

  subroutine copy_matches(own, copy)
    type(c_find_result), intent(in) :: own
    type(slabio_matches), intent(out) :: copy
    type(c_match), pointer :: matches(:)
    integer(c_size_t) :: i
    call c_f_pointer(own%matches, matches, [own%count])
    allocate (copy%cells(own%dimensions, own%count), copy%re(own%count), copy%im(own%count), copy%integers(own%count))
    do i = 1, own%count
      copy%cells(:, i) = matches(i)%cell(:own%dimensions)
      copy%re(i) = matches(i)%real%real
      copy%im(i) = matches(i)%imag%real
      copy%integers(i) = matches(i)%real%integer
    end do
    copy%has_more = own%has_more
    copy%blocks = own%blocks
    copy%blocks_read = own%blocks_read
    copy%cells_read = own%cells_read
  end subroutine

end module
