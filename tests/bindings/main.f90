program fortran_tests
  use checks, only: failures, rank, ranks
  use combining_test
  use errors_test
  use growth_test
  use mpi_f08
  use product_test
  use values_test
  implicit none

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)

  call every_type_comes_back()
  call slices_store_their_own_values()
  call a_batch_refers_to_slices_until_it_is_put()
  call coordinates_come_in_any_form()
  call a_resume_asks_only_for_what_is_missing()
  call steps_and_maps_count_from_one()
  call statistics_and_queries_are_in_fortran_order()
  call a_schema_can_be_read_back()
  call only_the_stored_type_passes_unscaled()
  call a_reader_follows_a_running_job()
  call settings_and_chunks_are_in_reach()
  call kinds_and_logicals_are_converted()
  call a_restart_reads_land_as_the_fill_value()
  call rows_and_definitions_come_late()
  call strings_come_back_padded()
  call a_linear_triangle_is_put_column_by_column()
  call slices_are_reduced_where_they_lie()
  call a_subroutine_combines_derived_types_in_order()
  call partial_blocks_are_summed_into_the_file()
  call edges_reach_the_neighbours()
  call faults_in_combining_are_errors()
  call messages_count_as_fortran_does()
  call a_fault_on_one_rank_reaches_all()
  call stale_objects_are_errors()

  call MPI_Finalize()
  if (failures > 0) error stop 1
end program
