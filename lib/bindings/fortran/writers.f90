!> A writer's collective calls, and its steps.
module slabio_writers
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: communicator_of, integer_of
  use slabio_batches, only: slabio_batch
  use slabio_boxes, only: slabio_box
  use slabio_c_api
  use slabio_definers, only: slabio_definer
  use slabio_operations
  use slabio_outcomes, only: outcome, report
  use slabio_pieces, only: piece, piece_of_numbers
  use slabio_schemas, only: slabio_schema
  use slabio_settings_module, only: slabio_settings
  use slabio_texts
  use slabio_variables, only: slabio_variable, name_of
  use slabio_views, only: view_of
  implicit none (type, external)
  private

  type, extends(slabio_definer), public :: slabio_writer
  contains
    procedure, nopass :: writes
    procedure, private :: open_file
    generic :: open => open_file
    procedure :: plan
    procedure :: put_all
    procedure :: put_reduced
    procedure :: next_step
    procedure :: end_step
    procedure :: rewind_to_step
    procedure :: checkpoint
    procedure :: save
    procedure :: progress
    procedure :: close
    procedure :: steps
    procedure :: found
  end type

  !> Cells that two ranks wrote with no collective call in between.
  type, public :: slabio_overlap
    character(:), allocatable :: variable
    type(slabio_box) :: box
    integer :: rank = 0, other_rank = 0
    logical :: same_values = .false.
  end type

  type, public :: slabio_close_report
    logical :: complete = .false.
    integer(c_int64_t) :: overlap_count = 0
    type(slabio_overlap), allocatable :: overlaps(:)  !< up to 100 of them
  end type

contains

  pure logical function writes()
    writes = .true.
  end function

  !> As with OPEN, a file that it has open is closed first.
  subroutine open_file(self, comm, path, schema, mode, settings, config_file, fingerprint, stat, errmsg)
    class(slabio_writer), intent(inout) :: self
    type(*), intent(in) :: comm(..)
    character(*), intent(in) :: path
    type(slabio_schema), intent(in) :: schema
    integer, intent(in), optional :: mode
    type(slabio_settings), intent(in), optional :: settings
    character(*), intent(in), optional :: config_file, fingerprint
    include 'status.inc'
    type(outcome) :: result
    integer(c_int64_t) :: own_comm
    type(c_writer_options) :: options
    character(:, c_char), allocatable, target :: own_config_file, own_fingerprint
    call self%close(stat=stat, errmsg=errmsg)
    if (present(stat)) then
      if (stat /= 0) return
    end if
    if (present(mode)) options%mode = mode
    if (present(settings)) options%settings = settings%handle
    own_config_file = c_text(config_file)
    own_fingerprint = c_text(fingerprint)
    options%config_file = c_loc(own_config_file)
    options%fingerprint = c_loc(own_fingerprint)
    own_comm = communicator_of(comm, 'comm', result)
    if (result%ok()) call result%note(c_fortran_writer_open(own_comm, c_text(path), schema%handle, options, self%handle))
    call result%report(stat, errmsg)
  end subroutine

  !> Announces this rank's boxes, and tells for each whether the file lacks a cell of it.
  subroutine plan(self, variable, boxes, lacking, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    type(slabio_box), intent(in) :: boxes(:)
    logical, allocatable, intent(out), optional :: lacking(:)
    include 'status.inc'
    logical(c_bool), allocatable :: flags(:)
    allocate (flags(size(boxes)), source=.false._c_bool)
    call report(c_writer_plan(self%handle, name_of(variable), boxes, size(boxes, kind=c_size_t), flags), &
                stat, errmsg)
    if (present(lacking)) lacking = logical(flags)
  end subroutine

  subroutine put_all(self, batch, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    type(slabio_batch), intent(in) :: batch
    include 'status.inc'
    call report(c_writer_put_all(self%handle, batch%handle), stat, errmsg)
  end subroutine

  !> Collective over `group`, which has some of the writer's ranks, or by default all. Combines their values, and stores
  !> the result.
  subroutine put_reduced(self, variable, values, op, group, start, count, box, stream, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    type(slabio_variable), intent(in) :: variable
    type(*), intent(in), target :: values(..)
    type(slabio_operation), intent(in), optional :: op
    type(*), intent(in), optional :: group(..), start(..), count(..)
    type(slabio_box), intent(in), optional :: box
    type(c_ptr), intent(in), optional :: stream
    include 'status.inc'
    type(outcome) :: result
    type(piece) :: own
    type(own_operation), target :: context
    type(c_operation) :: operation
    integer(c_int64_t), allocatable :: members
    type(c_ptr) :: view
    if (present(group)) members = communicator_of(group, 'group', result)
    if (result%ok()) then
      own = piece_of_numbers(variable, values, start, count, box)
      result = own%result
      call prepare_operation(op, values, context, operation)
      view = view_of(own%layout, stream, result)
      call result%note(c_fortran_put_reduced(self%handle, name_of(variable), own%selection%box, view, operation, &
                                                  members))
      call c_view_free(view)
    end if
    call result%report(stat, errmsg)
  end subroutine

  !> Ends the current step and adds one, whose number is `step`.
  subroutine next_step(self, step, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    integer, intent(out), optional :: step
    include 'status.inc'
    integer(c_size_t) :: added
    added = 0
    call report(c_writer_next_step(self%handle, added), stat, errmsg)
    if (present(step)) step = int(added)
  end subroutine

  !> Returns without waiting for the disk.
  subroutine end_step(self, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    include 'status.inc'
    call report(c_writer_end_step(self%handle), stat, errmsg)
  end subroutine

  !> Cuts this step and all later ones off the file.
  subroutine rewind_to_step(self, step, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    class(*), intent(in) :: step
    include 'status.inc'
    type(outcome) :: result
    integer(c_size_t) :: own
    own = integer_of(step, 'step', result)  ! What is no integer becomes 0, which all ranks refuse together.
    call result%note(c_writer_rewind_to_step(self%handle, own))
    call result%report(stat, errmsg)
  end subroutine

  subroutine checkpoint(self, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    include 'status.inc'
    call report(c_writer_checkpoint(self%handle), stat, errmsg)
  end subroutine

  !> Not collective: on return this rank's puts survive a crash.
  subroutine save(self, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    include 'status.inc'
    call report(c_writer_save(self%handle), stat, errmsg)
  end subroutine

  !> Takes in what other ranks have sent, for a rank that waits for them by other means.
  subroutine progress(self, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    include 'status.inc'
    call report(c_writer_progress(self%handle), stat, errmsg)
  end subroutine

  !> On return the file is durable. On a writer that is not open it does nothing.
  subroutine close(self, report, stat, errmsg)
    class(slabio_writer), intent(inout) :: self
    type(slabio_close_report), intent(out), optional :: report
    include 'status.inc'
    type(outcome) :: result
    type(c_close_report) :: own
    if (self%is_open()) call result%note(c_writer_close(self%handle, own))
    self%handle = c_null_ptr
    if (present(report)) call copy_report(own, report)
    call c_free(own%overlaps)
    call result%report(stat, errmsg)
  end subroutine

  subroutine copy_report(given, copy)
    type(c_close_report), intent(in) :: given
    type(slabio_close_report), intent(out) :: copy
    type(c_overlap), pointer :: overlaps(:)
    integer(c_size_t) :: i
    copy%complete = given%complete
    copy%overlap_count = given%overlap_count
    call c_f_pointer(given%overlaps, overlaps, [given%listed])
    allocate (copy%overlaps(given%listed))
    do i = 1, given%listed
      copy%overlaps(i)%variable = text_at(overlaps(i)%variable)
      copy%overlaps(i)%box = overlaps(i)%box
      copy%overlaps(i)%rank = overlaps(i)%rank
      copy%overlaps(i)%other_rank = overlaps(i)%other_rank
      copy%overlaps(i)%same_values = overlaps(i)%same_values
    end do
  end subroutine

  !> The number so far, which is also the current one's. It does not communicate.
  integer function steps(self, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    include 'status.inc'
    integer(c_size_t) :: own
    own = 0
    call report(c_writer_steps(self%handle, own), stat, errmsg)
    steps = int(own)
  end function

  !> One of the `slabio_found_` constants. It does not communicate.
  integer function found(self, stat, errmsg)
    class(slabio_writer), intent(in) :: self
    include 'status.inc'
    integer(c_int) :: own
    own = -1
    call report(c_writer_found(self%handle, own), stat, errmsg)
    found = own
  end function

end module
