!> Settings that a program makes itself.
module slabio_settings_module
  use, intrinsic :: iso_c_binding
  use slabio_arguments, only: integer_of
  use slabio_c_api
  use slabio_outcomes, only: outcome
  use slabio_texts
  implicit none (type, external)
  private

  type, public :: slabio_settings
    type(c_ptr) :: handle = c_null_ptr
  contains
    procedure :: set
    procedure :: load
    procedure :: to_toml
    procedure :: free
  end type

contains

  subroutine make(self, result)
    class(slabio_settings), intent(inout) :: self
    type(outcome), intent(inout) :: result
    if (.not. c_associated(self%handle)) call result%note(c_settings_create(self%handle))
  end subroutine

  function real_text(value) result(text)
    real(c_double), intent(in) :: value
    character(32) :: text
    write (text, '(g0)') value
  end function

  !> A key of the settings file, to a string, a number or a logical: for the variables that match a shell pattern,
  !> or else for all.
  subroutine set(self, key, value, variables, stat, errmsg)
    class(slabio_settings), intent(inout) :: self
    character(*), intent(in) :: key
    class(*), intent(in) :: value
    character(*), intent(in), optional :: variables
    include 'status.inc'
    type(outcome) :: result
    character(:), allocatable :: text
    call make(self, result)
    select type (value)
    type is (character(*))
      text = value
    type is (logical)
      text = merge('true ', 'false', value)
    type is (real(c_float))
      text = real_text(real(value, c_double))
    type is (real(c_double))
      text = real_text(value)
    class default
      text = number_text([integer_of(value, 'a value of "'//trim(key)//'" that is no string, real or logical', result)])
    end select
    if (result%ok() .and. present(variables)) then
      call result%note(c_settings_set(self%handle, c_text(variables), c_text(key), c_text(text)))
    else if (result%ok()) then
      call result%note(c_settings_set(self%handle, key=c_text(key), value=c_text(text)))
    end if
    call result%report(stat, errmsg)
  end subroutine

  !> Overrides them by a file, or by the one that SLABIO_CONFIG names, and then by the environment. A writer does
  !> that itself.
  subroutine load(self, config_file, stat, errmsg)
    class(slabio_settings), intent(inout) :: self
    character(*), intent(in), optional :: config_file
    include 'status.inc'
    type(outcome) :: result
    call make(self, result)
    call result%note(c_settings_load(self%handle, c_text(config_file)))
    call result%report(stat, errmsg)
  end subroutine

  function to_toml(self, stat, errmsg) result(text)
    class(slabio_settings), intent(inout) :: self
    include 'status.inc'
    character(:), allocatable :: text
    type(outcome) :: result
    type(c_ptr) :: given
    given = c_null_ptr
    call make(self, result)
    call result%note(c_settings_to_toml(self%handle, given))
    text = text_at(given)
    call c_free(given)
    call result%report(stat, errmsg)
  end function

  subroutine free(self)
    class(slabio_settings), intent(inout) :: self
    call c_settings_free(self%handle)
    self%handle = c_null_ptr
  end subroutine

end module
