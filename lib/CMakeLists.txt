add_library(slabio_formats OBJECT
    formats/contents.cpp
    formats/creation.cpp
    formats/filters.cpp
    formats/formats.cpp
    formats/hdf5/amend.cpp
    formats/hdf5/create.cpp
    formats/hdf5/datasets.cpp
    formats/hdf5/describe.cpp
    formats/hdf5/driver.cpp
    formats/hdf5/first_look.cpp
    formats/hdf5/handle.cpp
    formats/hdf5/press.cpp
    formats/hdf5/reading.cpp
    formats/hdf5/staged_file.cpp
    formats/hdf5/staged_hdf5.cpp
    formats/hdf5/values.cpp
    formats/hdf5/writing.cpp
    formats/hints.cpp
    formats/mpi_file.cpp
    formats/netcdf/cdf5_backend.cpp
    formats/netcdf/cdf5_header.cpp
    formats/netcdf/header_check.cpp
    formats/netcdf/model.cpp
    formats/netcdf/netcdf4_backend.cpp
    formats/netcdf/netcdf_c.cpp
    formats/netcdf/placement.cpp
    formats/netcdf/pnetcdf.cpp
    formats/patch.cpp
)
target_link_libraries(slabio_formats PRIVATE slabio_internal MPI::MPI_CXX NetCDF PnetCDF hdf5::hdf5 hdf5::hdf5_hl)

# The headers of NetCDF-C and PnetCDF cannot share a unit.
set_source_files_properties(formats/netcdf/netcdf4_backend.cpp formats/netcdf/netcdf_c.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(slabio SHARED
    comm/communicator.cpp
    comm/finalize_hook.cpp
    comm/mpi_call.cpp
    comm/nodes.cpp
    comm/sparse_exchange.cpp
    exchange/buffer.cpp
    exchange/canvas.cpp
    exchange/collector.cpp
    exchange/decisions.cpp
    exchange/delivery.cpp
    exchange/fragment.cpp
    exchange/lane.cpp
    exchange/load.cpp
    exchange/merger.cpp
    exchange/router.cpp
    exchange/spill.cpp
    exchange/timetable.cpp
    exchange/turns.cpp
    geometry/box_index.cpp
    geometry/box_union.cpp
    geometry/boxes.cpp
    geometry/cells.cpp
    geometry/coverage.cpp
    geometry/gaps.cpp
    geometry/mask.cpp
    geometry/region.cpp
    geometry/region_sets.cpp
    geometry/sweep.cpp
    geometry/tiling.cpp
    geometry/triangle.cpp
    pieces/datatype.cpp
    pieces/device_memory.cpp
    pieces/index_map.cpp
    pieces/memory.cpp
    pieces/piece.cpp
    pieces/view.cpp
    pieces/widen.cpp
    progress/audit.cpp
    progress/catalogue.cpp
    progress/entries.cpp
    progress/frames.cpp
    progress/journal.cpp
    progress/label.cpp
    progress/plan.cpp
    progress/ranges.cpp
    progress/record.cpp
    progress/recorder.cpp
    progress/schedule.cpp
    progress/settle.cpp
    progress/stored.cpp
    progress/summary.cpp
    reader/blocks.cpp
    reader/checker.cpp
    reader/criterion.cpp
    reader/holdings.cpp
    reader/lens.cpp
    reader/queries.cpp
    reader/reader.cpp
    reader/search.cpp
    reader/source.cpp
    reader/survey.cpp
    reader/verify.cpp
    schema/attribute.cpp
    schema/facts.cpp
    schema/fill_value.cpp
    schema/lookup.cpp
    schema/schema.cpp
    settings/environment_source.cpp
    settings/file_source.cpp
    settings/json_source.cpp
    settings/keys.cpp
    settings/layers.cpp
    settings/print.cpp
    settings/toml_source.cpp
    settings/values.cpp
    support/bytes.cpp
    support/checksum.cpp
    support/mapped_file.cpp
    support/posix_file.cpp
    support/spelling.cpp
    writer/agreement.cpp
    writer/closing.cpp
    writer/file_sink.cpp
    writer/gauge.cpp
    writer/meeting.cpp
    writer/open_files.cpp
    writer/opening.cpp
    writer/profile_file.cpp
    writer/session.cpp
    writer/session_meetings.cpp
    writer/session_puts.cpp
    writer/session_reads.cpp
    writer/session_steps.cpp
    writer/storage.cpp
    writer/store.cpp
    writer/target.cpp
    writer/writer.cpp
)
add_library(slabio::slabio ALIAS slabio)
set_target_properties(slabio PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
# The library calls its own functions directly: decoding a million records is mostly calls of small ones.
target_compile_options(slabio PRIVATE -fno-semantic-interposition)
target_link_options(slabio PRIVATE LINKER:-Bsymbolic-functions)
# The program may have a CUDA runtime of its own.
target_link_options(slabio PRIVATE LINKER:--exclude-libs,libcudart_static.a)
target_compile_features(slabio PUBLIC cxx_std_20)
target_include_directories(slabio PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_directories(slabio PUBLIC ${SLABIO_STACK_LIBDIR})
target_link_libraries(slabio
    PUBLIC MPI::MPI_CXX
    PRIVATE slabio_internal slabio_chunking slabio_stats slabio_device slabio_formats
            xxHash tomlplusplus::tomlplusplus nlohmann_json::nlohmann_json)

add_library(slabio_progress_bar OBJECT cli/progress_bar.cpp)
target_link_libraries(slabio_progress_bar PRIVATE slabio_internal)

add_executable(slabio_cli
    cli/cargo.cpp
    cli/chunks.cpp
    cli/copy.cpp
    cli/drawing.cpp
    cli/drawing_svg.cpp
    cli/drawing_text.cpp
    cli/find.cpp
    cli/info.cpp
    cli/main.cpp
    cli/map.cpp
    cli/numbers.cpp
    cli/picture.cpp
    cli/verify.cpp
)
set_target_properties(slabio_cli PROPERTIES OUTPUT_NAME slabio UNITY_BUILD_BATCH_SIZE 16)
target_compile_definitions(slabio_cli PRIVATE SLABIO_VERSION="${PROJECT_VERSION}")
target_link_libraries(slabio_cli PRIVATE slabio slabio_internal slabio_progress_bar
                                         CLI11::CLI11 nlohmann_json::nlohmann_json)
