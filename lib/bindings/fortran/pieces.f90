!> The arguments of a put, a get or a batch's add, as C takes them.
module slabio_pieces
  use, intrinsic :: iso_c_binding
  use, intrinsic :: iso_fortran_env, only: int64
  use slabio_arguments
  use slabio_boxes, only: slabio_box
  use slabio_c_api
  use slabio_constants
  use slabio_descriptors, only: array_layout, element_kind, layout_of
  use slabio_elements, only: element_of
  use slabio_maps, only: slabio_map
  use slabio_outcomes, only: outcome
  use slabio_texts, only: number_text
  use slabio_variables, only: slabio_variable, name_of
  use slabio_views
  implicit none (type, external)
  private
  public :: piece, layout_of, piece_of, piece_of_numbers, selection_of, hand_over

  type :: piece
    type(array_layout) :: layout
    type(c_selection) :: selection = c_selection(slabio_box(0, 1, 1), c_shape())
    type(outcome) :: result
    logical :: has_truths = .false.  !< its integers are logicals
  end type

  !> Is added to the type of the integers that are as long.
  integer, parameter :: logical_type = 100
  integer, parameter, public :: c_bool_type = logical_type + slabio_int8, &
    default_logical_type = logical_type + merge(slabio_int64, slabio_int32, storage_size(.true.) == 64)

contains

  type(piece) function piece_of(variable, layout, start, count, stride, box, map, step) result(own)
    include 'selection.inc'
    type(array_layout), intent(in) :: layout
    integer(int64), allocatable :: lengths(:)
    own%layout = layout
    own%has_truths = layout%type >= logical_type
    if (own%has_truths) own%layout%type = layout%type - logical_type
    call check_layout(own%layout, own%result)
    allocate (lengths, source=int(own%layout%lengths(:own%layout%dimensions), int64))
    own%selection = selection_of(variable, lengths, start, count, stride, box, map, step, own%result)
    if (.not. present(map)) call check_conforms(lengths, own%selection%box, own%result)
    if (variable%type_given) then
      if (own%layout%type <= slabio_int64 .and. own%layout%type + 1 == variable%type) own%layout%type = variable%type
      own%selection%convert = own%layout%type == variable%type
    end if
  end function

  !> The same for values whose type the compiler did not check.
  type(piece) function piece_of_numbers(variable, values, start, count, box) result(own)
    type(slabio_variable), intent(in) :: variable
    type(*), intent(in), target :: values(..)
    type(*), intent(in), optional :: start(..), count(..)
    type(slabio_box), intent(in), optional :: box
    type(element_kind) :: element
    element = element_of(values)
    if (element%type < 0) then
      call own%result%refuse('the values must be integers, or real or complex numbers of 32 or 64 bits')
    else
      own = piece_of(variable, layout_of(values, element%type, element%bytes), start, count, box=box)
    end if
  end function

  !> A map; a box; or `start` and `count`, of which the one defaults to 1, and the other to `lengths` followed by 1.
  type(c_selection) function selection_of(variable, lengths, start, count, stride, box, map, step, result) result(own)
    include 'selection.inc'
    integer(int64), intent(in) :: lengths(:)
    type(outcome), intent(inout) :: result
    own = c_selection(slabio_box(0, 1, 1), c_shape())
    if (present(map) .and. (present(box) .or. present(stride)) .or. &
        (present(map) .or. present(box)) .and. (present(start) .or. present(count))) then
      call result%refuse('give a map, or a box, or start and count')
    else if (present(map)) then
      own%map = map%handle
      if (.not. c_associated(own%map)) call result%refuse('the map was never created, or has been freed')
    else if (present(box)) then
      own%box = box
    else
      own%box = box_of(variable, lengths, start, count, result)
    end if
    own%stride = shape_of(stride, 'stride', result)
    own%has_step = present(step)
    own%step = integer_of(step, 'step', result)
    if (.not. allocated(variable%name)) call result%refuse('the variable was never defined')
  end function

  type(slabio_box) function box_of(variable, lengths, start, count, result) result(box)
    type(slabio_variable), intent(in) :: variable
    integer(int64), intent(in) :: lengths(:)
    type(*), intent(in), optional :: start(..), count(..)
    type(outcome), intent(inout) :: result
    integer(int64), allocatable :: starts(:), counts(:)
    if (present(start)) call integers_of(start, 'start', starts, result)
    if (present(count)) then
      call integers_of(count, 'count', counts, result)
    else if (present(start)) then
      counts = reshape(lengths, [size(starts)], pad=[1_int64])
      if (any(lengths(size(starts) + 1:) /= 1)) then
        call result%refuse('the values have more dimensions than start; give count too')
      end if
    else if (allocated(variable%shape)) then
      counts = [lengths, spread(1_int64, 1, max(0, size(variable%shape) - merge(1, 0, variable%has_steps) - size(lengths)))]
    else
      counts = lengths
    end if
    if (.not. present(start)) starts = spread(1_int64, 1, size(counts))
    if (size(starts) /= size(counts)) call result%refuse('start and count differ in size')
    box = slabio_box(starts, counts)
  end function

  !> Values may come in another rank than their box has, but a transposed block is a mistake.
  subroutine check_conforms(lengths, box, result)
    integer(int64), intent(in) :: lengths(:)
    type(slabio_box), intent(in) :: box
    type(outcome), intent(inout) :: result
    if (count(lengths /= 1) /= count(box%count /= 1) .or. count(lengths /= 1) < 2 .or. any(lengths == 0)) return
    if (box%dimensions > slabio_max_dimensions) return
    if (any(pack(lengths, lengths /= 1) /= pack(box%count, box%count /= 1))) then
      call result%refuse('the values have the shape '//number_text(lengths)//', but their box has '// &
                         number_text(box%count(:box%dimensions)))
    end if
  end subroutine

  !> Makes one C call with the piece.
  subroutine hand_over(given, variable, c_call, handle, stream, stat, errmsg)
    type(piece), intent(in) :: given
    type(slabio_variable), intent(in) :: variable
    procedure(c_writer_put_view) :: c_call
    type(c_ptr), intent(in) :: handle
    type(c_ptr), intent(in), optional :: stream
    include 'status.inc'
    type(outcome) :: result
    type(c_ptr) :: view
    result = given%result
    if (result%ok()) then
      view = view_of(given%layout, stream, result)
      if (result%ok() .and. given%has_truths) call result%note(c_view_of_truths(view))
      if (result%ok()) call result%note(c_call(handle, name_of(variable), given%selection, view))
      call c_view_free(view)
    else if (allocated(variable%name)) then
      result%message = 'variable "'//variable%name//'": '//result%message
    end if
    call result%report(stat, errmsg)
  end subroutine

end module
