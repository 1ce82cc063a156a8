!> Conversion, late definitions and growing dimensions, from Fortran.
module growth_test
  use, intrinsic :: iso_c_binding, only: c_bool
  use, intrinsic :: iso_fortran_env
  use checks
  use mpi_f08
  use slabio
  implicit none
  private
  public :: kinds_and_logicals_are_converted, rows_and_definitions_come_late, a_linear_triangle_is_put_column_by_column
  public :: strings_come_back_padded, a_restart_reads_land_as_the_fill_value

contains

  subroutine kinds_and_logicals_are_converted()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: n
    type(slabio_variable) :: single, flags, wide
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(slabio_batch) :: batch
    logical, target :: truths(6)
    logical :: read_truths(3)
    real(real32) :: reals(3)
    integer(int8) :: bytes(3)
    integer(int64) :: integers(3)
    truths = [.true., .true., .false., .true., .true., .false.]
    n = schema%dimension('n', 3)
    single = schema%variable('single', slabio_float32, [n])
    flags = schema%variable('flags', slabio_int8, [n])
    wide = schema%variable('wide', slabio_int64, [n])
    call writer%open(MPI_COMM_WORLD, path('kinds'), schema)
    call writer%put(flags, [1, 300, 3], stat=stat, errmsg=message)
    call check_error(slabio_error_invalid_argument, 'value number 2 is 300')
    if (rank == 0) call writer%put(single, [0.1_real64, 2.0_real64, -3.5_real64])
    if (rank == 0) call writer%put(wide, [.false._c_bool, .true._c_bool, .true._c_bool])
    if (rank == 0) call batch%add(flags, truths(::2))
    call writer%put_all(batch)
    call writer%close()
    call reader%open(MPI_COMM_WORLD, path('kinds'))
    call reader%get(single, reals)
    call reader%get(flags, bytes)
    call reader%get(flags, read_truths)
    call reader%get(wide, integers)
    call check(all(same(dble(reals), dble([0.1_real32, 2.0_real32, -3.5_real32]))), 'doubles as singles')
    call check(all(bytes == [1, 0, 1]) .and. all(read_truths .eqv. truths(::2)), 'logicals as bytes')
    call check(all(integers == [0, 1, 1]), 'logicals as wide integers')
    call reader%close()
    call batch%free()
    call schema%free()
  end subroutine

  subroutine a_restart_reads_land_as_the_fill_value()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: n, t
    type(slabio_variable) :: ice
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(slabio_map) :: sea, with_halos
    type(slabio_batch) :: batch
    real(real32), target :: single(7), together(7)
    logical :: is_classic
    is_classic = path('') == '.cdf5'
    n = schema%dimension('n', 4)
    t = schema%unlimited_dimension('t')
    ice = schema%variable('ice', slabio_float64, [n, t], fill_value=-1.0, shuffle=.false., &
                          codec=merge(slabio_codec_none, slabio_codec_deflate, is_classic))
    call sea%create([4, 2])
    call writer%open(MPI_COMM_WORLD, path('land'), schema)
    call writer%next_step()
    if (rank == 0) call writer%put(ice, [4.5_real64, 2.5_real64, 1e300_real64], map=sea)
    call writer%end_step()
    call writer%close()

    call with_halos%create([0, 1, 2, 3, 4, 0])
    single = 9
    together = 9
    call reader%open(MPI_COMM_WORLD, path('land'))
    call check((reader%compression(ice) == 'deflate') .neqv. is_classic, 'its own compression')
    call reader%get(ice, single, map=with_halos, step=1, stat=stat, errmsg=message)
    call check_error(slabio_error_missing_data, 'was not written')
    call reader%get(ice, single, map=with_halos, step=1, missing=slabio_missing_fill)
    call batch%add(ice, together, map=with_halos)
    call reader%get_all(batch, 1, missing=slabio_missing_fill)
    call check(all(same(dble(single), [9d0, -1d0, 2.5d0, -1d0, 4.5d0, 9d0, 9d0])), 'land, sea and halos')
    call check(all(same(dble(together), dble(single))), 'the same in a batch')
    call reader%close()
    call batch%free()
    call sea%free()
    call with_halos%free()
    call schema%free()
  end subroutine

  subroutine rows_and_definitions_come_late()
    type(slabio_schema) :: schema, found
    type(slabio_dimension) :: particle
    type(slabio_variable) :: place
    type(slabio_writer) :: writer
    type(slabio_close_report) :: report
    integer(int64) :: first
    integer :: places(2, ranks), i
    real :: weight(2)
    call schema%attribute('title', 'beam')
    call writer%open(MPI_COMM_WORLD, path('rows'), schema)
    if (index(path(''), 'cdf5') > 0) particle = schema%unlimited_dimension('particle')
    if (index(path(''), 'cdf5') == 0) particle = schema%growing_dimension('particle')
    place = schema%variable('place', slabio_int32, [schema%dimension('xy', 2), particle], fill_value=-1, masked=.true.)
    call schema%attribute_form('title', array=.true.)
    call writer%define(schema)
    call writer%append(particle, 1.5, stat=stat, errmsg=message)
    call check_error(slabio_error_invalid_argument, 'mine must be an integer')
    call writer%append(particle, 1, first)
    call check(first == rank + 1, 'rows count from 1')
    call check(writer%length(particle) == ranks, 'a row from each rank')
    call writer%put(place, [rank], start=[1_int64, first])
    if (rank == 0) call writer%attribute('weight', 1.5, place, group='beam', stat=stat)
    if (rank /= 0) call writer%attribute('weight', 1.5, place, stat=stat)
    call check(stat /= 0, "one rank's bad owner fails the call on all")
    call writer%attribute('weight', [1.5, 2.5], place)
    call writer%close(report)
    call check(report%complete, 'a masked variable is complete')

    call schema%free()
    call schema%attribute('title', 'the same beam')
    call writer%open(MPI_COMM_WORLD, path('rows'), schema, mode=slabio_append)
    place = writer%variable('place')
    call writer%get(place, places)
    call check(all(places(1, :) == [(i, i=0, ranks - 1)]) .and. all(places(2, :) == -1), 'rows and their masked cells')
    found = writer%schema()
    call found%get_attribute('weight', weight, place)
    call check(all(same(dble(weight), [1.5d0, 2.5d0])), 'a late attribute')
    call writer%close()
    call found%free()
    call schema%free()
  end subroutine

  subroutine strings_come_back_padded()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: axes(2)
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    character(:), allocatable :: names(:)
    allocate (character(0) :: names(0))  ! or gfortran 12 warns of its length
    axes(1) = schema%dimension('end', 2)
    axes(2) = schema%dimension('leg', 3)
    call writer%open(MPI_COMM_WORLD, path('strings'), schema)
    call writer%put_strings('port', axes, [character(9) :: 'Kiel', 'Oslo', '', 'Bergen'], first=2, stat=stat, errmsg=message)
    call writer%close()
    call schema%free()
    if (index(path(''), 'cdf5') > 0) then
      call check_error(slabio_error_unsupported, 'CDF-5 has no strings')
      return
    end if
    call reader%open(MPI_COMM_WORLD, path('strings'))
    call reader%get_strings('port', names)
    call check(len(names) == 6 .and. size(names) == 6, 'six strings, as long as the longest')
    call check(names(1) == '' .and. names(3) == 'Kiel' .and. names(6) == 'Bergen', 'strings from the second leg on')
    call reader%close()
  end subroutine

  !> Yambo's layout 1D_linear, as docs/yambo.md has it. The blocks are of 3 rows and columns.
  subroutine a_linear_triangle_is_put_column_by_column()
    integer(int64), parameter :: n = 9
    type(slabio_schema) :: schema
    type(slabio_variable) :: kernel
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(slabio_close_report) :: report
    type(slabio_box), allocatable :: boxes(:)
    integer(int64), allocatable :: rows(:), columns(:)
    logical, allocatable :: lacking(:)
    complex :: linear(n*(n + 1)/2)
    integer(int64) :: row, column, i, j
    allocate (boxes(0), rows(0), columns(0))
    do column = 1, n
      do row = 1, column, 3
        if (mod(row + (column - 1)/3, int(ranks, int64)) /= rank) cycle
        boxes = [boxes, slabio_box([column*(column - 1)/2 + row], [min(3_int64, column - row + 1)])]
        rows = [rows, row]
        columns = [columns, column]
      end do
    end do
    kernel = schema%variable('BSE_RESONANT_LINEARIZED1', slabio_complex64, [schema%dimension('BS_K_linearized1', size(linear))])
    call writer%open(MPI_COMM_WORLD, path('linear'), schema)
    call writer%plan(kernel, boxes, lacking)
    do j = 1, size(boxes)
      call writer%put(kernel, [(cmplx(real(rows(j) + i), real(columns(j))), i=0, boxes(j)%count(1) - 1)], box=boxes(j))
    end do
    call writer%close(report)
    call reader%open(MPI_COMM_WORLD, path('linear'))
    call reader%get(kernel, linear)
    call check(report%complete .and. all(lacking), 'the columns cover the triangle')
    call check(all(abs(linear - [((cmplx(real(i), real(j)), i=1, j), j=1, n)]) < 1e-6), 'the linear order')
    call reader%close()
    call schema%free()
  end subroutine

end module
