!> A variable's options, and the chunk shape that they lead to.
module slabio_chunks
  use, intrinsic :: iso_c_binding
  use slabio_arguments
  use slabio_c_api
  use slabio_outcomes, only: outcome
  use slabio_texts, only: text_at
  implicit none (type, external)
  private
  public :: chunk_options_of, slabio_choose_chunks

  type, public :: slabio_chunking
    integer(c_int64_t), allocatable :: chunks(:)  !< empty: stored contiguously
    character(:), allocatable :: reason
  end type

contains

  function chunk_options_of(block, chunks, chunk_rule, conduction_bands, valence_bands, k_grid, result) result(options)
    include 'chunk_hints.inc'
    type(outcome), intent(inout) :: result
    type(c_variable_options) :: options
    options%block = shape_of(block, 'block', result)
    options%chunks = shape_of(chunks, 'chunks', result)
    if (present(chunks)) then
      if (rank(chunks) == 0) then
        options%chunk_edge = options%chunks%length(1)
        options%chunks = c_shape()
        if (options%chunk_edge == 0) call result%refuse('the chunk edge is 0')
      end if
    end if
    if (present(chunk_rule)) options%chunk_rule = chunk_rule
    options%conduction_bands = integer_of(conduction_bands, 'conduction_bands', result)
    options%valence_bands = integer_of(valence_bands, 'valence_bands', result)
    options%k_grid = shape_of(k_grid, 'k_grid', result)
  end function

  !> What an array would get, and why.
  function slabio_choose_chunks(shape, type, block, chunks, chunk_rule, conduction_bands, valence_bands, k_grid, &
                                stepped, compressed, stat, errmsg) result(chunking)
    type(*), intent(in) :: shape(..)
    integer, intent(in) :: type
    include 'chunk_hints.inc'
    logical, intent(in), optional :: stepped, compressed
    include 'status.inc'
    type(slabio_chunking) :: chunking
    type(outcome) :: result
    type(c_variable_options) :: options
    type(c_shape) :: lengths, chosen
    type(c_ptr) :: reason
    reason = c_null_ptr
    lengths = shape_of(shape, 'shape', result)
    options = chunk_options_of(block, chunks, chunk_rule, conduction_bands, valence_bands, k_grid, result)
    if (result%ok()) then
      call result%note(c_choose_chunks(fortran_order, lengths, type, options, flag_of(stepped), flag_of(compressed), &
                                       chosen, reason))
    end if
    allocate (chunking%chunks, source=lengths_of(chosen))
    chunking%reason = text_at(reason)
    call c_free(reason)
    call result%report(stat, errmsg)
  end function

end module
