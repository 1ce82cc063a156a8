!> Resuming, steps, maps, statistics, schemas and settings, from Fortran.
module product_test
  use, intrinsic :: ieee_arithmetic
  use, intrinsic :: iso_fortran_env
  use checks
  use mpi_f08
  use slabio
  implicit none
  private
  public :: a_resume_asks_only_for_what_is_missing, steps_and_maps_count_from_one, &
    statistics_and_queries_are_in_fortran_order, a_schema_can_be_read_back, settings_and_chunks_are_in_reach, &
    a_reader_follows_a_running_job, only_the_stored_type_passes_unscaled

contains

  logical function is_box(box, start, count)
    type(slabio_box), intent(in) :: box
    integer, intent(in) :: start(:), count(:)
    is_box = box%dimensions == size(start) .and. all(box%start(:size(start)) == start) .and. &
             all(box%count(:size(count)) == count) .and. product(box%count) == product(count)
  end function

  subroutine a_resume_asks_only_for_what_is_missing()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: n
    type(slabio_variable) :: kernel
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(slabio_box), allocatable :: boxes(:)
    type(slabio_verification) :: verification
    type(slabio_close_report) :: report
    type(slabio_file_info) :: info
    logical, allocatable :: lacking(:)
    integer :: ones(2, 2)
    ones = 1
    n = schema%dimension('n', 4)
    kernel = schema%variable('kernel', slabio_int32, [n, n], triangle=slabio_upper)
    call writer%open(MPI_COMM_WORLD, path('resume'), schema, fingerprint='silicon')
    if (rank == 0) call writer%put(kernel, ones)
    if (rank == ranks - 1) call writer%put(kernel, ones, start=[3, 3])
    call writer%close()

    call slabio_verify(MPI_COMM_WORLD, path('resume'), verification)
    call check(size(verification%flaws) == 1, 'one flaw')
    call check(verification%flaws(1)%kind == slabio_flaw_missing .and. verification%flaws(1)%variable == 'kernel' .and. &
               is_box(verification%flaws(1)%box, [1, 3], [2, 2]), 'the upper right block is missing')
    call reader%open(MPI_COMM_WORLD, path('resume'))
    info = reader%info()
    call check(info%state == slabio_file_partial .and. info%fingerprint == 'silicon' .and. info%damage == '', 'info')
    call check(same(reader%written_fraction(kernel), 0.6d0), 'six of the ten cells of the triangle')
    allocate (boxes, source=reader%written(kernel, slabio_box([1, 2], [4, 1])))
    call check(size(boxes) == 1 .and. is_box(boxes(1), [1, 2], [2, 1]), 'the written cells of a column')
    call reader%get(kernel, ones(:, 1), start=[1, 4], stat=stat, errmsg=message)
    call check_error(slabio_error_missing_data, '(1:2, 4:4) was not written')
    call reader%close()

    call writer%open(MPI_COMM_WORLD, path('resume'), schema, slabio_resume, fingerprint='gold', stat=stat, errmsg=message)
    call check_error(slabio_error_schema_mismatch, 'fingerprint')
    call writer%open(MPI_COMM_WORLD, path('resume'), schema, slabio_create_new, stat=stat, errmsg=message)
    call check_error(slabio_error_exists, 'exists')
    call writer%open(MPI_COMM_WORLD, path('resume'), schema, slabio_resume, fingerprint='silicon')
    call check(writer%found() == slabio_found_partial, 'it found a partial file')
    call check(.not. writer%is_written(kernel), 'the kernel is not written')
    call check(writer%is_written(kernel, slabio_box([3, 3], [2, 2])), 'but its last block is')
    boxes = writer%missing(kernel)
    call check(size(boxes) == 1 .and. is_box(boxes(1), [1, 3], [2, 2]), 'what the writer misses')
    boxes = pack([slabio_box([1, 1], [2, 2]), slabio_box([1, 3], [2, 2]), slabio_box([3, 1], [2, 2])], rank == 0)
    call writer%plan(kernel, boxes, lacking)
    call check(size(lacking) == size(boxes), 'a flag for each box')
    if (rank == 0) call check(all(lacking .eqv. [.false., .true., .false.]), 'the plan')
    if (rank == 0) call writer%put(kernel, ones, box=boxes(2))
    call writer%checkpoint()
    call writer%put(kernel, rank, start=[2, 4])
    call writer%close(report)
    call check(report%complete .and. (report%overlap_count > 0 .eqv. ranks > 1), 'the report')
    if (ranks > 1) call check(is_box(report%overlaps(1)%box, [2, 4], [1, 1]) .and. report%overlaps(1)%variable == 'kernel' &
                              .and. .not. report%overlaps(1)%same_values, 'an overlap')
    call schema%free()
  end subroutine

  subroutine steps_and_maps_count_from_one()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: x, y, time
    type(slabio_variable) :: field, clock
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(slabio_map) :: map, runs
    type(slabio_batch) :: batch
    type(slabio_statistics) :: stats
    integer, target :: values(4)
    integer :: step, number, column(3), times(2)
    x = schema%dimension('x', 3)
    y = schema%dimension('y', ranks)
    time = schema%unlimited_dimension('time')
    field = schema%variable('field', slabio_int32, [x, y, time])
    clock = schema%variable('clock', slabio_int32, [time])
    call map%create([3*rank + 3, 0, 3*rank + 1, 3*rank + 2])
    call batch%add(field, values, map=map)
    call map%free()
    call writer%open(MPI_COMM_WORLD, path('steps'), schema)
    do step = 1, 3
      call writer%next_step(number)
      call check(writer%steps() == step .and. number == step, 'the step''s number')
      values = [3, -1, 1, 2] + 10*step
      call writer%put_all(batch)
      if (rank == 0) call writer%put(clock, 100*step)
    end do
    call writer%rewind_to_step(3)
    call check(writer%steps() == 2, 'two steps are left')
    call writer%close()

    call reader%open(MPI_COMM_WORLD, path('steps'))
    call reader%get(field, column, start=[1, rank + 1], step=2)
    call check(all(column == [21, 22, 23]), 'a step by its number')
    call reader%get(field, column, start=[1, rank + 1, 1])
    call check(all(column == [11, 12, 13]), 'a step as the last index')
    call reader%get(clock, times)
    call check(all(times == [100, 200]), 'a scalar in each step')
    values = 0
    call reader%get_all(batch, step=1_int64)
    call check(all(values == [13, 0, 11, 12]), 'a map with a hole')
    call runs%create([2_int64, 0_int64, 1_int64], lengths=[2, 1, 1])
    call reader%get(field, values, map=runs, step=2)
    call check(all(values == [22, 23, 11, 21]), 'a map of runs')
    stats = reader%stats(field, step=2)
    call check(stats%re%integer_min == 21 .and. stats%re%integer_max == 23, 'a step''s statistics')
    call reader%close()
    call runs%free()
    call batch%free()
    call schema%free()
  end subroutine

  subroutine statistics_and_queries_are_in_fortran_order()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: x, y
    type(slabio_variable) :: z, big, unwritten
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(slabio_statistics) :: stats
    type(slabio_block_statistics), allocatable :: blocks(:)
    type(slabio_matches) :: found
    x = schema%dimension('x', 4)
    y = schema%dimension('y', ranks)
    z = schema%variable('z', slabio_complex(kind(0.0)), [x, y], fill_value=-9)
    big = schema%variable('big', slabio_integer(int64), [y])
    unwritten = schema%variable('unwritten', slabio_float32, [y])
    call writer%open(MPI_COMM_WORLD, path('stats'), schema)
    call writer%put(z, cmplx([1.0, -9.0, 10.0*(rank + 1), ieee_value(0.0, ieee_quiet_nan)], [0.5, -9.0, 0.0, 0.0]), &
                    start=[1, rank + 1])
    call writer%put(big, huge(0_int64) - rank, start=rank + 1)
    call writer%close()

    call reader%open(MPI_COMM_WORLD, path('stats'))
    stats = reader%stats(z)
    call check(stats%quality == slabio_stats_exact .and. stats%reason == '', 'exact statistics')
    call check(all(same([stats%re%min, stats%re%max, stats%im%max], [1d0, 10d0*ranks, 0.5d0])), 'the range')
    call check(stats%re%count == 2*ranks .and. stats%re%nan_count == ranks, 'the counts')
    stats = reader%stats(unwritten)
    call check(stats%re%count == 0 .and. ieee_is_nan(stats%re%min), 'no range')
    allocate (blocks, source=reader%block_stats(z))
    call check(size(blocks) == ranks, 'a block for each rank')
    call check(is_box(blocks(ranks)%box, [1, ranks], [4, 1]) .and. same(blocks(ranks)%re%max, 10d0*ranks), 'a block')
    found = reader%find(z, above=10*ranks - 0.5, part=slabio_part_real)
    call check(all(shape(found%cells) == [2, 1]) .and. found%blocks_read == 1 .and. found%blocks == ranks, 'one match')
    call check(all(found%cells(:, 1) == [3, ranks]) .and. same(found%re(1), 10d0*ranks), 'where it is')
    found = reader%find(z, nan=.true., limit=1)
    call check(all(found%cells(:, 1) == [4, 1]) .and. (found%has_more .eqv. ranks > 1), 'the first NaN')
    found = reader%find(z, nan=.true., box=slabio_box([1, 1], [3, ranks]))
    call check(size(found%re) == 0, 'no NaN in a box')
    found = reader%find(big, above=huge(0_int64) - 1)
    call check(size(found%integers) == 1 .and. all(found%integers == huge(0_int64)), '64-bit integers are exact')
    call reader%close()
    call schema%free()
  end subroutine

  subroutine only_the_stored_type_passes_unscaled()
    type(slabio_schema) :: schema
    type(slabio_variable) :: v
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    integer(int16) :: stored(3)
    real(real64) :: unpacked(3)
    v = schema%variable('v', slabio_int16, [schema%dimension('x', 3)])
    call schema%attribute('scale_factor', 0.25, v)
    call writer%open(MPI_COMM_WORLD, path('packed'), schema)
    if (rank == 0) call writer%put(v, 20, start=[1])
    if (rank == 0) call writer%put(v, 20.0, start=[2])
    if (rank == 0) call writer%put(v, 20_int16, start=[3])
    call writer%close()
    call reader%open(MPI_COMM_WORLD, path('packed'))
    call reader%get(reader%variable('v'), stored)
    call reader%get(reader%variable('v', slabio_float64), unpacked)
    call check(all(stored == [80, 80, 20]) .and. same(unpacked(1), 20d0) .and. same(unpacked(3), 5d0), 'packed values')
    call reader%close()
    call schema%free()
  end subroutine

  subroutine a_schema_can_be_read_back()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: x, time
    type(slabio_dimension), allocatable :: dimensions(:)
    type(slabio_variable) :: v
    type(slabio_variable), allocatable :: variables(:)
    type(slabio_attribute), allocatable :: attributes(:)
    type(slabio_group), allocatable :: groups(:)
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    character(8) :: text, strings(2)
    real(real64) :: scale
    integer :: numbers(2, 3)
    logical :: has_groups
    has_groups = path('') /= '.cdf5'
    numbers = reshape([1, 2, 3, 4, 5, 6], [2, 3])
    x = schema%dimension('x   ', 5)
    time = schema%unlimited_dimension('time', steps=2)
    v = schema%variable('v', slabio_int16, [x, time])
    call schema%attribute('units', 'Ha  ', v)
    call schema%attribute('scale', 0.5, v)
    call schema%attribute('bands', numbers(2, :))
    if (has_groups) call schema%attribute('atoms', ['Si   ', 'Argon'], group='cell')
    call writer%open(MPI_COMM_WORLD, path('schema'), schema)
    call schema%free()
    call writer%close()

    call reader%open(MPI_COMM_WORLD, path('schema'))
    allocate (variables, source=reader%schema%variables())
    call check(size(variables) == 1, 'one variable')
    v = variables(1)
    call check(v%name == 'v' .and. v%type == slabio_int16 .and. all(v%shape == [5, 2]) .and. v%has_steps, 'the variable')
    call check(v%dimensions(1)%name == 'x' .and. v%dimensions(2)%name == 'time', 'its dimensions')
    allocate (dimensions, source=reader%schema%dimensions())
    call check(size(dimensions) == 2 .and. count(dimensions%unlimited) == 1 .and. sum(dimensions%length) == 7, 'dimensions')
    allocate (groups, source=reader%schema%groups())
    call check(groups(size(groups))%name == trim(merge('cell', '    ', has_groups)), 'groups')
    allocate (attributes, source=reader%schema%attributes())
    call check(size(attributes) == 1, 'one attribute of the file')
    call check(attributes(1)%name == 'bands' .and. attributes(1)%size == 3 .and. attributes(1)%type == slabio_int32, 'bands')
    numbers = 0
    call reader%schema%get_attribute('bands', numbers(1, :))
    call reader%schema%get_attribute('scale', scale, v)
    call reader%schema%get_attribute('units', text, v)
    call check(all(numbers(1, :) == [2, 4, 6]) .and. same(scale, 0.5d0) .and. text == 'Ha', 'attributes')
    if (has_groups) call reader%schema%get_attribute('atoms', strings, group='cell')
    if (has_groups) call check(all(strings == ['Si   ', 'Argon']), 'a list of strings')
    call reader%schema%get_attribute('units', text(:1), v, stat=stat, errmsg=message)
    call check_error(slabio_error_invalid_argument, 'has 2 characters')
    call reader%schema%get_attribute('bands', scale, stat=stat, errmsg=message)
    call check_error(slabio_error_invalid_argument, 'has 3 of int32')
    call reader%schema%get_attribute('colour', text, v, stat=stat, errmsg=message)
    call check_error(slabio_error_not_found, 'no attribute "colour" of variable "v"')
    call reader%close()
  end subroutine

  subroutine a_reader_follows_a_running_job()
    type(slabio_schema) :: schema
    type(slabio_variable) :: clock
    type(slabio_settings) :: settings
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(slabio_file_info) :: info
    integer :: step, times(2)
    clock = schema%variable('clock', slabio_int32, [schema%unlimited_dimension('time')])
    call settings%set('sync.background', .true.)
    call settings%set('sync.min_interval', 99.5)
    call settings%set('sync.max_interval', 120.0_real64)
    call settings%set('write.transport', 'posix')
    call check(index(settings%to_toml(), 'min_interval = 99.5') > 0, 'a real setting')
    call writer%open(MPI_COMM_WORLD, path('live'), schema, settings=settings)
    do step = 1, 2
      call writer%next_step()
      if (rank == 0) call writer%put(clock, 100*step)
    end do
    call reader%open(MPI_COMM_WORLD, path('live'))
    info = reader%info()
    call check(info%steps == 0, 'no step before the first checkpoint')
    call writer%checkpoint()
    call reader%refresh()
    call reader%get(clock, times)
    call check(all(times == [100, 200]), 'the steps after a refresh')
    call reader%close()
    call writer%close()
    call settings%free()
    call schema%free()
  end subroutine

  subroutine settings_and_chunks_are_in_reach()
    type(slabio_schema) :: schema
    type(slabio_dimension) :: x, y
    type(slabio_variable) :: shaped, ruled
    type(slabio_settings) :: settings
    type(slabio_writer) :: writer
    type(slabio_reader) :: reader
    type(slabio_chunking) :: chunking
    chunking = slabio_choose_chunks([1000, 4000], slabio_complex64, block=[64, 8])
    call check(all(chunking%chunks == [64, 4000]) .and. index(chunking%reason, '64 × 8 block') > 0, 'a block hint')
    chunking = slabio_choose_chunks([100, 200], slabio_float32, chunks=150)
    call check(all(chunking%chunks == [100, 150]), 'an edge')
    chunking = slabio_choose_chunks([100, 200, 0], slabio_float32, stepped=.true.)
    call check(all(chunking%chunks == [100, 200, 1]), 'steps')

    x = schema%dimension('x', 60)
    y = schema%dimension('y', 50)
    shaped = schema%variable('shaped', slabio_float32, [x, y], chunks=[20, 10])
    ruled = schema%variable('ruled', slabio_float32, [x, x], chunk_rule=slabio_chunks_bands_max_k, conduction_bands=2, &
                            valence_bands=3, k_grid=[2, 4, 1])
    call settings%set('file.format', 'netcdf4')
    call settings%set('sync.checkpoints', 7)
    call settings%set('compression.shuffle', .false.)
    call settings%set('compression.codec', 'deflate', variables='sh*')
    call settings%set('stats.levle', 'off', stat=stat, errmsg=message)
    call check_error(slabio_error_settings, 'did you mean "stats.level"?')
    call settings%load('absent.toml', stat, message)
    call check(stat /= 0 .and. index(message, 'absent.toml') > 0, 'a settings file that is not there')
    call check(index(settings%to_toml(), 'checkpoints = 7') > 0, 'the settings as text')
    call writer%open(MPI_COMM_WORLD, path('settings'), schema, settings=settings)
    call check(all(writer%chunks(shaped) == [20, 10]), 'a chunk shape')
    call writer%close()
    call reader%open(MPI_COMM_WORLD, path('settings'))
    call check(all(reader%chunks(ruled) == [24, 24]), 'a chunk rule')
    call check(reader%compression(shaped) == 'deflate', 'a pattern that matches')
    call check(reader%compression(ruled) == '', 'and one that does not')
    call reader%close()
    call settings%free()
    call schema%free()
  end subroutine

end module
