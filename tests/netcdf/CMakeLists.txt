# Programs that know nothing of slabio, for `slabio run`.
add_executable(netcdf_calls calls.cpp)
target_link_libraries(netcdf_calls PRIVATE NetCDF MPI::MPI_CXX fmt::fmt)
target_link_directories(netcdf_calls PRIVATE ${SLABIO_STACK_LIBDIR})

add_executable(netcdf_scenes scenes.c)
add_executable(netcdf_scenes_linked scenes.c)
target_link_libraries(netcdf_scenes PRIVATE NetCDF MPI::MPI_C)
target_link_libraries(netcdf_scenes_linked PRIVATE slabio::run NetCDF MPI::MPI_C)

add_library(kill_at_call MODULE kill_at_call.c)
target_compile_definitions(kill_at_call PRIVATE _GNU_SOURCE)
target_link_libraries(kill_at_call PRIVATE NetCDF ${CMAKE_DL_LIBS})
set_target_properties(kill_at_call PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_executable(pnetcdf_calls pnetcdf_calls.cpp)
target_link_libraries(pnetcdf_calls PRIVATE PnetCDF MPI::MPI_CXX fmt::fmt)
target_link_directories(pnetcdf_calls PRIVATE ${SLABIO_STACK_LIBDIR})
target_compile_options(pnetcdf_calls PRIVATE -O0)  # It has 600 calls to compile.

add_executable(pnetcdf_scenes pnetcdf_scenes.c)
target_link_libraries(pnetcdf_scenes PRIVATE PnetCDF MPI::MPI_C)

if(PIO_LIBRARY AND PIO_INCLUDE_DIR)
    add_executable(pio_model pio_model.c)
    target_include_directories(pio_model SYSTEM PRIVATE ${PIO_INCLUDE_DIR})
    target_link_libraries(pio_model PRIVATE ${PIO_LIBRARY} MPI::MPI_C)
endif()
