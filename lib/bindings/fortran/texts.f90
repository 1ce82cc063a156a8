!> Strings to C and back.
module slabio_texts
  use, intrinsic :: iso_c_binding
  implicit none (type, external)
  private
  public :: c_text, text_at, number_text, c_texts

  !> Holds strings for C to point to. It must be a target.
  type :: c_texts
    character(:, c_char), allocatable :: bytes
  contains
    procedure :: add => add_text
    procedure :: add_all
    procedure :: addresses
  end type

  interface
    pure integer(c_size_t) function strlen(text) bind(c)
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  !> Without its trailing blanks. One that is absent is empty.
  pure function c_text(text)
    character(*), intent(in), optional :: text
    character(:, c_char), allocatable :: c_text
    c_text = c_null_char
    if (present(text)) c_text = trim(text)//c_null_char
  end function

  !> Up to its null. A null address is an empty string.
  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: characters(:)
    integer(c_size_t) :: length
    if (.not. c_associated(address)) then
      text = ''
      return
    end if
    length = strlen(address)
    call c_f_pointer(address, characters, [length])
    allocate (character(length) :: text)
    if (length > 0) text = transfer(characters, text)
  end function

  !> "3 x 4", with the sign that the library uses.
  function number_text(numbers) result(text)
    integer(c_int64_t), intent(in) :: numbers(:)
    character(:), allocatable :: text
    character(24*size(numbers) + 1) :: line
    write (line, '(*(i0, :, " × "))') numbers
    text = trim(line)
  end function

  subroutine add_text(self, text)
    class(c_texts), intent(inout) :: self
    character(*), intent(in) :: text
    character(:, c_char), allocatable :: own
    if (.not. allocated(self%bytes)) self%bytes = ''
    own = c_text(text)
    self%bytes = self%bytes//own(:index(own, c_null_char))
  end subroutine

  !> By halves, since each addition copies all before it.
  recursive subroutine add_all(self, texts)
    class(c_texts), intent(inout) :: self
    character(*), intent(in) :: texts(:)
    type(c_texts) :: rest
    if (size(texts) == 1) call self%add(texts(1))
    if (size(texts) <= 1) return
    call self%add_all(texts(:size(texts)/2))
    call rest%add_all(texts(size(texts)/2 + 1:))
    self%bytes = self%bytes//rest%bytes
  end subroutine

  !> Of each string, in the order in which they were added.
  function addresses(self)
    class(c_texts), intent(in), target :: self
    type(c_ptr), allocatable :: addresses(:)
    integer :: first, i
    if (.not. allocated(self%bytes)) then
      allocate (addresses(0))
      return
    end if
    allocate (addresses(count([(self%bytes(i:i) == c_null_char, i=1, len(self%bytes))])))
    first = 1
    do i = 1, size(addresses)
      addresses(i) = c_loc(self%bytes(first:first))
      first = first + index(self%bytes(first:), c_null_char)
    end do
  end function

end module
