add_subdirectory(formats)

add_library(slabio_objects OBJECT
    bindings/c/boundary.cpp
    bindings/c/contents.cpp
    bindings/c/convert.cpp
    bindings/c/define.cpp
    bindings/c/handles.cpp
    bindings/c/layouts.cpp
    bindings/c/queries.cpp
    bindings/c/reader.cpp
    bindings/c/reduce.cpp
    bindings/c/schema.cpp
    bindings/c/settings.cpp
    bindings/c/window.cpp
    bindings/c/writer.cpp
    combine/combiner.cpp
    combine/neighbourhood.cpp
    combine/operands.cpp
    combine/reduce.cpp
    combine/reduction.cpp
    combine/window.cpp
    combine/window_state.cpp
    comm/box_types.cpp
    comm/builtin.cpp
    comm/butterfly.cpp
    comm/common_file_system.cpp
    comm/communicator.cpp
    comm/coordinator.cpp
    comm/epochs.cpp
    comm/finalize_hook.cpp
    comm/info.cpp
    comm/mpi_call.cpp
    comm/neighbours.cpp
    comm/nodes.cpp
    comm/pair_handshake.cpp
    comm/posted_syncs.cpp
    comm/sparse_exchange.cpp
    comm/twin.cpp
    comm/two_mpis.cpp
    exchange/buffer.cpp
    exchange/decisions.cpp
    exchange/exchange_schedule.cpp
    exchange/fragment.cpp
    exchange/mail.cpp
    exchange/outbox.cpp
    exchange/round_buffer.cpp
    exchange/small_puts.cpp
    exchange/tile_reader.cpp
    exchange/two_phase_reader.cpp
    geometry/box_index.cpp
    geometry/box_union.cpp
    geometry/boxes.cpp
    geometry/cells.cpp
    geometry/cell_set.cpp
    geometry/mask.cpp
    geometry/packed.cpp
    geometry/region.cpp
    geometry/region_sets.cpp
    geometry/sweep.cpp
    geometry/tile_buffer.cpp
    geometry/tiling.cpp
    geometry/triangle.cpp
    pieces/batch.cpp
    pieces/conversion.cpp
    pieces/datatype.cpp
    pieces/device_memory.cpp
    pieces/index_map.cpp
    pieces/memory.cpp
    pieces/piece.cpp
    pieces/rounding.cpp
    pieces/view.cpp
    journal/catalogue.cpp
    journal/definitions.cpp
    journal/entries.cpp
    journal/frames.cpp
    journal/index_builder.cpp
    journal/journal.cpp
    journal/journal_reader.cpp
    journal/journal_writer.cpp
    journal/label.cpp
    journal/lease.cpp
    journal/lock_file.cpp
    journal/overlaps.cpp
    journal/plan.cpp
    journal/ranges.cpp
    journal/record.cpp
    journal/record_list.cpp
    journal/recorder.cpp
    journal/scheduler.cpp
    journal/settling.cpp
    journal/stored.cpp
    journal/summary.cpp
    journal/value_log.cpp
    reader/blocks.cpp
    reader/checker.cpp
    reader/criterion.cpp
    reader/file_watch.cpp
    reader/holdings.cpp
    reader/journaled_values.cpp
    reader/old_versions.cpp
    reader/open_records.cpp
    reader/overwrites.cpp
    reader/queries.cpp
    reader/reader.cpp
    reader/recovered_file.cpp
    reader/recovery.cpp
    reader/search.cpp
    reader/source.cpp
    reader/steady_file.cpp
    reader/typed_view.cpp
    reader/verify.cpp
    schema/attribute.cpp
    schema/change.cpp
    schema/conventions.cpp
    schema/facts.cpp
    schema/fill_cells.cpp
    schema/fill_value.cpp
    schema/lookup.cpp
    schema/meaning.cpp
    schema/quantization.cpp
    schema/schema.cpp
    schema/string_rows.cpp
    schema/tracker.cpp
    settings/environment_source.cpp
    settings/file_source.cpp
    settings/json_source.cpp
    settings/keys.cpp
    settings/layers.cpp
    settings/print.cpp
    settings/toml_source.cpp
    settings/values.cpp
    storage/commit_pipeline.cpp
    storage/file_space.cpp
    storage/patch_applier.cpp
    storage/run_files.cpp
    storage/packed_tiles.cpp
    storage/tile_cache.cpp
    storage/tile_writer.cpp
    support/arena.cpp
    support/bulk_copy.cpp
    support/bytes.cpp
    support/checksum.cpp
    support/file_lock.cpp
    support/file_system.cpp
    support/paths.cpp
    support/posix_file.cpp
    support/shuffle.cpp
    support/spelling.cpp
    support/spool.cpp
    support/thread_pool.cpp
    transport/io_threads.cpp
    transport/keeper.cpp
    transport/library_path.cpp
    transport/mpi_file.cpp
    transport/mpi_opening.cpp
    transport/stripes.cpp
    transport/transport.cpp
    writer/adoption.cpp
    writer/agreement.cpp
    writer/block_scanner.cpp
    writer/blueprint.cpp
    writer/checkpointer.cpp
    writer/close.cpp
    writer/data_path.cpp
    writer/exchanging.cpp
    writer/saving.cpp
    writer/define.cpp
    writer/growth.cpp
    writer/masks.cpp
    writer/moving.cpp
    writer/lifetime.cpp
    writer/opening.cpp
    writer/preparing.cpp
    writer/plan.cpp
    writer/profile_file.cpp
    writer/publishing.cpp
    writer/puts.cpp
    writer/read_back.cpp
    writer/reduced_put.cpp
    writer/replacing.cpp
    writer/resumed_schema.cpp
    writer/resuming.cpp
    writer/room.cpp
    writer/sealing.cpp
    writer/series.cpp
    writer/session.cpp
    writer/steps.cpp
    writer/strings.cpp
    writer/sync_points.cpp
    writer/taking_over.cpp
    writer/variable_table.cpp
    writer/writer.cpp
)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    target_sources(slabio_objects PRIVATE support/xxh3_avx2.cpp)
    set_source_files_properties(support/xxh3_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2 SKIP_UNITY_BUILD_INCLUSION ON)
    target_compile_definitions(slabio_objects PRIVATE SLABIO_HAS_XXH3_AVX2)
endif()
set_source_files_properties(support/checksum.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The library calls its own functions directly: decoding a million records is mostly calls of small ones.
target_compile_options(slabio_objects PRIVATE -fno-semantic-interposition)
target_link_libraries(slabio_objects PRIVATE slabio_internal MPI::MPI_CXX xxHash tomlplusplus::tomlplusplus
                                             nlohmann_json::nlohmann_json)

set(needed ${format_libraries} Highway fmt::fmt tomlplusplus::tomlplusplus OpenMP::OpenMP_CXX)
if(SLABIO_HAS_CUDA)
    list(APPEND needed CUDA::cudart_static ${CMAKE_DL_LIBS})
endif()
slabio_files_of(needed_files ${needed})
set(SLABIO_NEEDED_FILES ${needed_files} PARENT_SCOPE)

function(slabio_add_library name)
    add_library(${name} ${ARGN})
    foreach(part objects formats chunking stats device)
        target_sources(${name} PRIVATE $<TARGET_OBJECTS:slabio_${part}>)
    endforeach()
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
    target_include_directories(${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_directories(${name} PUBLIC ${SLABIO_STACK_LIBDIR})
    # An installed slabio gets MPI, and C++'s requirements, for the languages that its user has.
    target_link_libraries(${name} PRIVATE ${needed_files} PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX>)
    if(SLABIO_USER_HAS_CXX)
        target_compile_features(${name} INTERFACE $<BUILD_INTERFACE:cxx_std_20>)
    endif()
endfunction()

function(slabio_export_only name script)
    if(BUILD_SHARED_LIBS)
        target_link_options(${name} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/${script}
                                            LINKER:-Bsymbolic-functions)
        set_target_properties(${name} PROPERTIES LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${script})
    endif()
endfunction()

set_source_files_properties(schema/quantization.cpp PROPERTIES COMPILE_DEFINITIONS
                                                               SLABIO_VERSION="${PROJECT_VERSION}")

slabio_add_library(slabio)
add_library(slabio::slabio ALIAS slabio)
set_target_properties(slabio PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
slabio_export_only(slabio exports.map)

# The same with its insides in reach, for the command, the tests and the benchmark.
slabio_add_library(slabio_core STATIC)
target_link_libraries(slabio_core INTERFACE slabio_internal)

if(SLABIO_HAS_FORTRAN)
    add_subdirectory(bindings/fortran)
endif()

if(SLABIO_NETCDF4 OR SLABIO_CDF5)
    add_subdirectory(interpose)
endif()

# What the command shares with the benchmark.
add_library(slabio_cli_shared OBJECT cli/progress_bar.cpp cli/scratch_folder.cpp cli/signals.cpp)
target_link_libraries(slabio_cli_shared PRIVATE slabio_internal MPI::MPI_CXX)

# What `slabio tune` decides and says, which is tested without a disk.
add_library(slabio_tuning OBJECT
    cli/tune/candidates.cpp
    cli/tune/report.cpp
    cli/tune/search.cpp
    cli/tune/sizing.cpp
    cli/tune/verdict.cpp
    cli/tune/workload.cpp
)
target_link_libraries(slabio_tuning PRIVATE slabio_internal MPI::MPI_CXX)

# A variable's map, which Python shows too.
add_library(slabio_drawing STATIC cli/drawing.cpp cli/drawing_svg.cpp cli/numbers.cpp cli/picture.cpp)
target_link_libraries(slabio_drawing PRIVATE slabio_core nlohmann_json::nlohmann_json)

add_executable(slabio_cli
    cli/arguments.cpp
    cli/check/check.cpp
    cli/check/probes.cpp
    cli/check/trial_file.cpp
    cli/copy_batch.cpp
    cli/chunks.cpp
    cli/copy.cpp
    cli/copy_plan.cpp
    cli/copy_report.cpp
    cli/drawing_text.cpp
    cli/find.cpp
    cli/info.cpp
    cli/main.cpp
    cli/map.cpp
    cli/run.cpp
    cli/tune/disk_trials.cpp
    cli/tune/output_file.cpp
    cli/tune/payload.cpp
    cli/tune/report_json.cpp
    cli/tune/tune.cpp
    cli/unlock.cpp
    cli/verify.cpp
)
set_target_properties(slabio_cli PROPERTIES OUTPUT_NAME slabio)
file(RELATIVE_PATH libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(slabio_cli PRIVATE SLABIO_VERSION="${PROJECT_VERSION}"
                                              SLABIO_LIBDIR_FROM_BINDIR="${libdir_from_bindir}")
target_link_libraries(slabio_cli PRIVATE slabio_core slabio_cli_shared slabio_drawing slabio_tuning CLI11::CLI11
                                         nlohmann_json::nlohmann_json)
slabio_optimise_lightly(slabio_cli slabio_cli_shared slabio_drawing slabio_tuning)
