add_library(slabio_formats OBJECT
    address_map.cpp
    built.cpp
    chunk_codec.cpp
    chunk_reading.cpp
    contents.cpp
    creation.cpp
    file_image.cpp
    filters.cpp
    formats.cpp
    hints.cpp
    limits.cpp
    patch.cpp
    quick_deflate.cpp
    stored_chunks.cpp
    trailer.cpp
    trial.cpp
)
set(libraries Deflate IsaL Zstd)

if(SLABIO_NETCDF4 OR SLABIO_CDF5)
    target_sources(slabio_formats PRIVATE netcdf/model.cpp)
endif()
if(SLABIO_NETCDF4)
    set(sources netcdf/netcdf4_backend.cpp netcdf/netcdf_c.cpp)
    target_sources(slabio_formats PRIVATE ${sources} netcdf/hdf5_as_netcdf.cpp)
    # The headers of NetCDF-C and PnetCDF cannot share a unit.
    set_source_files_properties(${sources} hdf5/plugins.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    list(APPEND libraries NetCDF)
endif()
if(SLABIO_HAS_HDF5_LIBRARY)
    target_sources(slabio_formats PRIVATE
        hdf5/adopt.cpp
        hdf5/amend.cpp
        hdf5/carrier.cpp
        hdf5/clone.cpp
        hdf5/compressor.cpp
        hdf5/create.cpp
        hdf5/datasets.cpp
        hdf5/definer.cpp
        hdf5/describe.cpp
        hdf5/driver.cpp
        hdf5/editor.cpp
        hdf5/first_look.cpp
        hdf5/handle.cpp
        hdf5/heap_guard.cpp
        hdf5/others.cpp
        hdf5/own_marks.cpp
        hdf5/plugins.cpp
        hdf5/reading.cpp
        hdf5/scales.cpp
        hdf5/staged_file.cpp
        hdf5/staged_hdf5.cpp
        hdf5/storage.cpp
        hdf5/strings.cpp
        hdf5/values.cpp
    )
    list(APPEND libraries hdf5::hdf5_hl hdf5::hdf5)
endif()
if(SLABIO_CDF5)
    target_sources(slabio_formats PRIVATE
        netcdf/cdf5_backend.cpp
        netcdf/cdf5_editor.cpp
        netcdf/cdf5_header.cpp
        netcdf/cdf5_marks.cpp
        netcdf/classic_header.cpp
        netcdf/classic_move.cpp
        netcdf/header_room.cpp
        netcdf/placement.cpp
        netcdf/pnetcdf.cpp
    )
    list(APPEND libraries PnetCDF)
endif()

foreach(back_end NETCDF4 HDF5 CDF5)
    target_compile_definitions(slabio_formats PRIVATE SLABIO_HAS_${back_end}=$<BOOL:${SLABIO_${back_end}}>)
endforeach()
target_link_libraries(slabio_formats PRIVATE slabio_internal MPI::MPI_CXX ${libraries})
set(format_libraries ${libraries} PARENT_SCOPE)
