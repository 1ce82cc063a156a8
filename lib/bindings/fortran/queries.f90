!> The part of a reader that answers from the statistics.
module slabio_queries
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: c_number, flag_of, integer_of, number_of
  use slabio_boxes, only: slabio_box
  use slabio_constants, only: slabio_max_dimensions, slabio_stats_absent
  use slabio_files, only: slabio_file
  use slabio_outcomes, only: outcome
  use slabio_texts, only: free_list, text_at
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

  type, bind(c) :: c_range
    type(c_number) :: min, max
    integer(c_int64_t) :: count = 0, nan_count = 0
  end type

  type, bind(c) :: c_statistics
    integer(c_int) :: quality = slabio_stats_absent
    type(c_ptr) :: reason = c_null_ptr
    type(c_range) :: real, imag
  end type

  type, bind(c) :: c_block_statistics
    type(slabio_box) :: box
    integer(c_size_t) :: cells
    type(c_statistics) :: stats
  end type

  type, bind(c) :: c_value_range
    type(c_number) :: above, below
    logical(c_bool) :: nan = .false.
    integer(c_int) :: part = 0
    type(c_ptr) :: step = c_null_ptr, box = c_null_ptr, limit = c_null_ptr
  end type

  type, bind(c) :: c_match
    integer(c_size_t) :: cell(slabio_max_dimensions)
    type(c_number) :: real, imag
  end type

  type, bind(c) :: c_find_result
    integer(c_int) :: dimensions = 0
    integer(c_size_t) :: count = 0
    type(c_ptr) :: matches = c_null_ptr
    logical(c_bool) :: has_more = .false.
    integer(c_size_t) :: blocks = 0, blocks_read = 0, cells_read = 0
  end type

  interface
    integer(c_int) function slabio_reader_stats(reader, variable, step, stats) bind(c)
      import
      type(c_ptr), value :: reader
      character(kind=c_char), intent(in) :: variable(*)
      integer(c_size_t), intent(in), optional :: step
      type(c_statistics), intent(inout) :: stats
    end function

    integer(c_int) function slabio_reader_block_stats(reader, variable, step, list, count) bind(c)
      import
      type(c_ptr), value :: reader
      character(kind=c_char), intent(in) :: variable(*)
      integer(c_size_t), intent(in), optional :: step
      type(c_ptr), intent(inout) :: list
      integer(c_size_t), intent(inout) :: count
    end function

    integer(c_int) function slabio_reader_find(reader, variable, range, result) bind(c)
      import
      type(c_ptr), value :: reader
      character(kind=c_char), intent(in) :: variable(*)
      type(c_value_range), intent(in) :: range
      type(c_find_result), intent(inout) :: result
    end function
  end interface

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
    if (present(step)) own_step = integer_of(step, 'step', result)
    if (result%ok()) call result%note(slabio_reader_stats(self%handle, name_of(variable), own_step, own))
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
    if (result%ok()) call result%note(slabio_reader_block_stats(self%handle, name_of(variable), own_step, list, count))
    call c_f_pointer(list, own, [count])
    allocate (blocks(count))
    do i = 1, count
      call copy_statistics(own(i)%stats, blocks(i)%slabio_statistics)
      blocks(i)%box = own(i)%box
      blocks(i)%cells = own(i)%cells
    end do
    call free_list(list)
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
    if (result%ok()) call result%note(slabio_reader_find(self%handle, name_of(variable), range, own))
    call copy_matches(own, found)
    call free_list(own%matches)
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
