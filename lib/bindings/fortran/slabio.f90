!> slabio for Fortran. Indices and steps count from 1, and the first dimension varies fastest.
module slabio
  use slabio_attributes, only: slabio_attribute
  use slabio_batches, only: slabio_batch
  use slabio_boxes, only: slabio_box
  use slabio_chunks, only: slabio_choose_chunks, slabio_chunking
  use slabio_constants
  use slabio_files, only: slabio_file
  use slabio_maps, only: slabio_map
  use slabio_neighbourhoods, only: slabio_neighbour, slabio_neighbourhood
  use slabio_operations, only: slabio_operation, slabio_sum, slabio_product, slabio_min, slabio_max, slabio_logical_and, &
    slabio_logical_or, slabio_bit_and, slabio_bit_or, slabio_bit_xor
  use slabio_puts, only: slabio_span
  use slabio_queries, only: slabio_block_statistics, slabio_matches, slabio_range, slabio_statistics
  use slabio_readers, only: slabio_file_info, slabio_reader
  use slabio_reductions, only: slabio_allreduce, slabio_reduce, slabio_reduce_local
  use slabio_schemas, only: slabio_group, slabio_schema
  use slabio_settings_module, only: slabio_settings
  use slabio_variables, only: slabio_dimension, slabio_variable
  use slabio_verifications, only: slabio_flaw, slabio_verification, slabio_verify
  use slabio_windows, only: slabio_window
  use slabio_writers, only: slabio_close_report, slabio_overlap, slabio_writer
  implicit none (type, external)
end module
