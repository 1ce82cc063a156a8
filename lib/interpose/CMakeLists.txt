# `slabio run`: the stub that it preloads, and the module that the stub loads.
add_library(slabio_interpose OBJECT
    accesses.cpp
    definitions.cpp
    dispatch.cpp
    meetings.cpp
    open_files.cpp
    ordered_writer.cpp
    served_file.cpp
    served_values.cpp
    translation.cpp
)
target_link_libraries(slabio_interpose PUBLIC slabio_internal MPI::MPI_CXX NetCDF)

add_library(slabio_run_module MODULE $<TARGET_OBJECTS:slabio_interpose>)
slabio_files_of(module_needs NetCDF fmt::fmt)
target_link_libraries(slabio_run_module PRIVATE slabio ${module_needs})

# The name under which the first of these libraries that has the symbol is loaded.
function(slabio_define_soname macro symbol)
    foreach(file ${ARGN})
        execute_process(COMMAND ${CMAKE_OBJDUMP} -p -T ${file} OUTPUT_VARIABLE headers ERROR_QUIET)
        if(headers MATCHES "\\.text[^\n]* ${symbol}\n" AND headers MATCHES "SONAME +([^\n]+)")
            target_compile_definitions(slabio_run PRIVATE ${macro}="${CMAKE_MATCH_1}")
            return()
        endif()
    endforeach()
    target_compile_definitions(slabio_run PRIVATE ${macro}="a static library with ${symbol}")
endfunction()

add_library(slabio_run SHARED stub.c)
add_library(slabio::run ALIAS slabio_run)
add_dependencies(slabio_run slabio_run_module)
slabio_files_of(hdf5_files hdf5::hdf5)
slabio_define_soname(SLABIO_MPI_SONAME PMPI_Init ${MPI_C_LIBRARIES})
slabio_define_soname(SLABIO_HDF5_SONAME H5open ${hdf5_files})
slabio_define_soname(SLABIO_NETCDF_SONAME nc_enddef ${NetCDF_LIBRARY})
target_compile_definitions(slabio_run PRIVATE _GNU_SOURCE SLABIO_MODULE="$<TARGET_FILE_NAME:slabio_run_module>")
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
