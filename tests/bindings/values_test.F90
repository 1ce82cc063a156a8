!> The values that put, get and batches move.
module values_test
  use, intrinsic :: iso_c_binding, only: c_f_pointer
  use, intrinsic :: iso_fortran_env
  use checks
  use mpi_f08
  use slabio
  implicit none
  private
  public :: every_type_comes_back, slices_store_their_own_values, a_batch_refers_to_slices_until_it_is_put, &
    coordinates_come_in_any_form

  type :: particle
    integer :: cell
    real(real64) :: mass
  end type

contains

  subroutine every_type_comes_back()
    integer, parameter :: types(10) = [slabio_int8, slabio_int16, slabio_int32, slabio_int64, slabio_float32, &
                                       slabio_float64, slabio_complex64, slabio_complex128, slabio_char, slabio_uint8]
    type(slabio_schema) :: schema
    type(slabio_dimension) :: x, r
    type(slabio_variable) :: v(size(types)), scalar
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    integer(int8) :: i1(3)
    integer(int16) :: i2(3)
    integer(int32) :: i4(3)
    integer(int64) :: i8(3)
    real(real32) :: r4(3), parts(2, 3)
    real(real64) :: r8(3), one
    complex(real32) :: c4(3)
    complex(real64) :: c8(3)
    character(5) :: text
    integer :: i, at(2)
    x = schema%dimension('x', 3)
    r = schema%dimension('r', int(ranks, int64))
    do i = 1, size(types)
      v(i) = schema%variable('v'//achar(iachar('a') + i - 1), types(i), [x, r])
    end do
    scalar = schema%variable('scalar', slabio_real(kind(one)))
    at = [1, rank + 1]
    call writer%open(MPI_COMM_WORLD, path('types'), schema)
    call writer%put(v(1), int([-128, rank, 127], int8), at)
    call writer%put(v(2), int([-300, rank, 300], int16), at)
    call writer%put(v(3), [-70000, rank, 70000], at)
    call writer%put(v(4), [-huge(0_int64), int(rank, int64), huge(0_int64)], at)
    call writer%put(v(5), [0.5, real(rank), -0.25], at)
    call writer%put(v(6), [0.1_real64, real(rank, real64), 1e300_real64], at)
    call writer%put(v(7), cmplx([1, 2, 3], rank), at)
    call writer%put(v(8), cmplx([0.1_real64, 2.0_real64, 3.0_real64], -rank, real64), at)
    call writer%put(v(9), 'abc', at)
    call writer%put(v(10), int([-56, 0, 1], int8), at)
    if (rank == 0) call writer%put(scalar, 2.5_real64)
    call writer%close()

    at = [1, ranks - rank]
    i = ranks - rank - 1
    text = '<   >'
    call reader%open(MPI_COMM_WORLD%MPI_VAL, path('types'))
    call reader%get(v(1), i1, at)
    call reader%get(v(2), i2, at)
    call reader%get(v(3), i4, at)
    call reader%get(v(4), i8, at)
    call reader%get(v(5), r4, at)
    call reader%get(v(6), r8, at)
    call reader%get(v(7), c4, at)
    call reader%get(v(8), c8, at)
    call reader%get(v(9), text(2:4), at)
    call reader%get(reader%variable('scalar'), one)
    call check(all(i1 == [-128, i, 127]) .and. all(i2 == [-300, i, 300]) .and. all(i4 == [-70000, i, 70000]), 'integers')
    call check(all(i8 == [-huge(0_int64), int(i, int64), huge(0_int64)]), '64-bit integers')
    call check(all(same(dble(r4), [0.5d0, dble(i), -0.25d0])) .and. all(same(r8, [0.1d0, dble(i), 1d300])), 'reals')
    call check(all(abs(c4 - cmplx([1, 2, 3], i)) <= 0), 'complex')
    call check(all(abs(c8 - cmplx([0.1d0, 2d0, 3d0], -i, real64)) <= 0), 'double complex')
    call check(text == '<abc>' .and. same(one, 2.5d0), 'text and a scalar')

    call reader%get(reader%variable('vj', slabio_int16), i2, at)
    call check(all(i2 == [200, 0, 1]), 'unsigned values, converted')
    call reader%get(reader%variable('vj'), i1, at, stat=stat, errmsg=message)
    call check_error(slabio_error_invalid_argument, 'out of the range of int8')
    call reader%get(reader%variable('ve'), r8, at)
    call check(all(abs(r8 - r4) <= 0), 'another kind, converted')
    v(1) = reader%variable('vg', slabio_float32)
    call reader%get(v(1), parts, [1, at])
    call check(all(v(1)%shape == [2, 3, ranks]) .and. all(nint(parts) == reshape([1, i, 2, i, 3, i], [2, 3])), 'parts')
    call reader%close()
    call schema%free()
  end subroutine

  !> Trap: a library that keeps the address of the compiler's copy of a slice stores whatever is there later.
  subroutine slices_store_their_own_values()
    integer, parameter :: n = 1000
    type(slabio_schema) :: schema
    type(slabio_dimension) :: x, r, two
    type(slabio_variable) :: rows, inner, masses, deep
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(particle) :: particles(n)
    integer :: a(3, n), b(2, n), u(0:3, 0:3, 2), w(0:3, 0:3, 2), high(2, 2, 1, 2, 2, 2, 2, 2, 2, 3), flat(256), i
    x = schema%dimension('x', n)
    r = schema%dimension('r', 2*ranks)
    two = schema%dimension('two', 2)
    rows = schema%variable('rows', slabio_int32, [x, r])
    inner = schema%variable('inner', slabio_int32, [two, two, r])
    masses = schema%variable('masses', slabio_float64, [x, r])
    deep = schema%variable('deep', slabio_int32, [x, r])
    a = reshape([(i + 10000*rank, i=1, size(a))], shape(a))
    u = reshape([(i + 100*rank, i=1, size(u))], shape(u))
    high = reshape([(i, i=1, size(high))], shape(high))
    particles = [(particle(-1, i), i=1, n)]
    call writer%open(MPI_COMM_WORLD, path('slices'), schema)
    call writer%put(rows, a(1, :), start=[1, 2*rank + 1])
    call writer%put(rows, a(3, n:1:-1), start=[1, 2*rank + 2])
    call writer%put(rows, a(1, 1:0), start=[n + 1, 1])
    call writer%put(inner, u(1:2, 1:2, :), start=[1, 1, 2*rank + 1])
    call writer%put(masses, particles%mass, start=[1, rank + 1])
    call writer%put(deep, high(:, :, :, :, :, :, :, :, :, 2:2), start=[1, rank + 1], count=[256, 1])
    a = 0
    call writer%close()

    call reader%open(MPI_COMM_WORLD, path('slices'))
    call reader%get(rows, b(2, :), start=[1, 2*rank + 1])
    call reader%get(rows, b(1, :), start=[1, 2*rank + 2])
    call check(all(b(2, :) == [(3*i - 2 + 10000*rank, i=1, n)]), 'a(1, :)')
    call check(all(b(1, :) == [(3*i + 10000*rank, i=n, 1, -1)]), 'a reversed slice')
    w = -1
    call reader%get(inner, w(1:2, 1:2, :), start=[1, 1, 2*rank + 1])
    call check(all(w(1:2, 1:2, :) == u(1:2, 1:2, :)) .and. count(w == -1) == size(w) - 8, 'u(1:n, 1:n, :)')
    particles%mass = 0
    call reader%get(masses, particles%mass, start=[1, rank + 1])
    call check(all(nint(particles%mass) == [(i, i=1, n)]) .and. all(particles%cell == -1), 'a component')
    call reader%get(deep, flat, start=[1, rank + 1])
    call check(all(flat == [(i, i=257, 512)]), 'an array of rank 10')
    call reader%close()
    call schema%free()
  end subroutine

  !> gfortran 12 hands a pointer argument the whole elements.
  subroutine parts_are_right_or_refused()
    type(slabio_schema) :: schema
    type(slabio_variable) :: v
    type(slabio_writer) :: writer
    type(slabio_batch) :: batch
    type(particle), target :: particles(2)
    complex(real64), target :: z(2)
    real(real64) :: back(2)
    integer :: form
    v = schema%variable('v', slabio_float64, [schema%dimension('x', 2)])
    particles = [particle(1, 3), particle(2, 4)]
    z = [(1, 3), (2, 4)]
    do form = 1, 2
      if (form == 1) call batch%add(v, particles%mass, stat=stat, errmsg=message)
#ifdef __INTEL_COMPILER
      if (form == 2) exit  ! ifx 2026.2 crashes while it compiles the other line.
#else
      if (form == 2) call batch%add(v, z%im, stat=stat, errmsg=message)
#endif
      if (stat /= 0) then
        call check_error(slabio_error_invalid_argument, 'use a pointer to that part')
        cycle
      end if
      call writer%open(MPI_COMM_WORLD, path('parts'), schema)
      call writer%put_all(batch)
      call writer%get(v, back)
      call check(all(nint(back) == [3, 4]), 'a part of each element in a batch')
      call writer%close()
    end do
    call batch%free()
    call schema%free()
  end subroutine

  subroutine a_batch_refers_to_slices_until_it_is_put()
    integer, parameter :: n = 1000
    type(slabio_schema) :: schema
    type(slabio_dimension) :: x, r
    type(slabio_variable) :: rows, masses
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(slabio_batch) :: batch, empty
    type(particle), target :: particles(n)
    real(real64), pointer :: mass(:)
    integer, target :: a(3, n)
    integer :: i
    x = schema%dimension('x', n)
    r = schema%dimension('r', ranks)
    rows = schema%variable('rows', slabio_int32, [r, x])
    masses = schema%variable('masses', slabio_float64, [x, r])
    nullify (mass)
    call batch%add(masses, mass, stat=stat, errmsg=message)
    call check_error(slabio_error_invalid_argument, 'not associated')
    call parts_are_right_or_refused()
    mass => particles%mass
    call batch%add(masses, mass, start=[1, rank + 1])
    call batch%add(rows, a(1, :), start=[rank + 1, 1], count=[1, n])
    a = reshape([(i + 10000*rank, i=1, size(a))], shape(a))
    particles = [(particle(-1, i + rank), i=1, n)]
    call writer%open(MPI_COMM_WORLD, path('batch'), schema)
    call writer%put_all(batch)
    call writer%put_all(empty)
    call writer%close()

    a = -1
    particles%mass = 0
    call reader%open(MPI_COMM_WORLD, path('batch'))
    call reader%get_all(batch)
    call check(all(a(1, :) == [(3*i - 2 + 10000*rank, i=1, n)]) .and. all(a(2:, :) == -1), 'a slice in a batch')
    call check(all(nint(particles%mass) == [(i + rank, i=1, n)]), 'a pointer to a component in a batch')
    call reader%close()
    call batch%free()
    call schema%free()
  end subroutine

  subroutine coordinates_come_in_any_form()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: x, y
    type(slabio_variable) :: v, line
    type(slabio_writer) :: writer
    type(slabio_span) :: span
    type(slabio_close_report) :: report
    type(particle) :: places(2)
    integer, pointer :: room(:, :)
    integer :: corners(2, 2), all_cells(6, 3), expected(6, 3), last(2)
    x = schema%dimension('x', 6)
    y = schema%dimension('y', 3*ranks)
    v = schema%variable('v', slabio_int32, [x, y])
    line = schema%variable('line', slabio_int32, [y])
    call writer%open(MPI_COMM_WORLD, path('coordinates'), schema)
    corners = reshape([2, 0, 3*rank + 1, 0], [2, 2])
    places%cell = [5, 3*rank + 2]
    call writer%put(v, [1, 3, 5], start=[1_int64, 3_int64*rank + 1], stride=[2, 1])
    call writer%put(v, [2, 4, 6], start=corners(1, :), count=[3_int64, 1_int64], stride=[2_int64, 1_int64])
    call writer%put(v, [11, 12, 17, 18], start=places%cell, count=[2, 2])
    span = writer%span(v, box=slabio_box([1, 3*rank + 2], [4_int64, 2_int64]))
    call c_f_pointer(span%address, room, [4, 2])
    room = reshape([7, 8, 9, 10, 13, 14, 15, 16], [4, 2])
    call check(span%size == 8, 'the size of a span')
    call writer%put(span)
    call writer%put(span, stat, message)
    call check_error(slabio_error_usage, 'the span')
    span = writer%span(v)
    call check(span%size == 18*ranks, 'a span of the whole variable')
    call span%free()
    span = writer%span(v, start=[1, 1], stat=stat, errmsg=message)
    call check_error(slabio_error_invalid_argument, 'needs a count')
    call writer%put(line, [7, 8], start=3*rank + 2)
    call writer%put(line, 6, start=3*rank + 1)
    call writer%get(v, all_cells, start=[1, 3*rank + 1])
    call writer%get(line, last, start=[3*rank + 1])
    expected = reshape([1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18], [6, 3])
    call check(all(all_cells == expected) .and. all(last == [6, 7]), 'cells by start, count, stride and box')
    if (rank == 0) then
      call writer%get(v, last)
      call check(all(last == [1, 2]), 'the start of the first column, by default')
    end if
    call writer%close(report)
    call check(report%complete .and. report%overlap_count == 0, 'every cell was written once')
    call schema%free()
  end subroutine

end module
