# `slabio run`: the stub that it preloads, and the module that the stub loads.
add_library(slabio_run_module MODULE
    accesses.cpp
    conversion.cpp
    definitions.cpp
    meetings.cpp
    ordered_writer.cpp
    route.cpp
    served_file.cpp
)
add_library(slabio_run SHARED stub/loader.c)
add_library(slabio::run ALIAS slabio_run)
add_dependencies(slabio_run slabio_run_module)

# Tells the stub the name under which the first of these libraries that has the symbol is loaded.
function(slabio_needs_soname symbol)
    set(soname "a static library with ${symbol}")
    foreach(file ${ARGN})
        execute_process(COMMAND ${CMAKE_OBJDUMP} -p -T ${file} OUTPUT_VARIABLE headers ERROR_QUIET)
        if(headers MATCHES "\\.text[^\n]* ${symbol}\n" AND headers MATCHES "SONAME +([^\n]+)")
            set(soname ${CMAKE_MATCH_1})
            break()
        endif()
    endforeach()
    set(sonames "${sonames}{\"${soname}\",\"${symbol}\"}," PARENT_SCOPE)
endfunction()

slabio_needs_soname(PMPI_Init ${MPI_C_LIBRARIES})
if(SLABIO_HAS_HDF5_LIBRARY)
    slabio_files_of(hdf5_files hdf5::hdf5)
    slabio_needs_soname(H5open ${hdf5_files})
endif()
# The headers of NetCDF-C and PnetCDF cannot share a unit, so each front end is an object library.
if(SLABIO_NETCDF4)
    add_library(slabio_run_NetCDF OBJECT
        netcdf/definitions.cpp
        netcdf/dispatch.cpp
        netcdf/file.cpp
        netcdf/open_files.cpp
        netcdf/values.cpp
    )
    target_sources(slabio_run PRIVATE stub/netcdf.c)
    slabio_needs_soname(nc_enddef ${NetCDF_LIBRARY})
    list(APPEND front_ends NetCDF)
endif()
if(SLABIO_CDF5)
    add_library(slabio_run_PnetCDF OBJECT
        pnetcdf/buffers.cpp
        pnetcdf/cells.cpp
        pnetcdf/file.cpp
        pnetcdf/header.cpp
        pnetcdf/held_puts.cpp
        pnetcdf/hooks.cpp
        pnetcdf/parallel_io.cpp
        pnetcdf/requests.cpp
        pnetcdf/values.cpp
    )
    target_sources(slabio_run PRIVATE stub/pio.c stub/pnetcdf.c)
    slabio_needs_soname(ncmpi_strerror ${PnetCDF_LIBRARY})
    list(APPEND front_ends PnetCDF)
endif()
foreach(library ${front_ends})
    target_link_libraries(slabio_run_${library} PRIVATE slabio_internal MPI::MPI_CXX ${library})
    target_sources(slabio_run_module PRIVATE $<TARGET_OBJECTS:slabio_run_${library}>)
endforeach()
slabio_files_of(module_needs ${front_ends} fmt::fmt)
target_link_libraries(slabio_run_module PRIVATE slabio slabio_internal ${module_needs})

target_compile_definitions(slabio_run PRIVATE _GNU_SOURCE "SLABIO_SONAMES_AND_SYMBOLS=${sonames}"
                                              SLABIO_MODULE="$<TARGET_FILE_NAME:slabio_run_module>")
target_include_directories(slabio_run PRIVATE ..)
target_link_libraries(slabio_run PRIVATE ${CMAKE_DL_LIBS})
# Programs without a sanitizer load it too.
target_compile_options(slabio_run PRIVATE -fno-sanitize=all)
target_link_options(slabio_run PRIVATE -fno-sanitize=all)

foreach(target slabio_run slabio_run_module)
    target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
    set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
endforeach()
set_target_properties(slabio_run PROPERTIES EXPORT_NAME run)
