# Programs in C and Fortran, which see only the library's exports. Each takes the extension of the files to write.

# Further arguments are labels.
function(slabio_add_binding_tests name program)
    foreach(ranks_and_extension "1;h5" "2;nc" "3;cdf5")
        list(POP_FRONT ranks_and_extension ranks extension)
        set(folder ${CMAKE_CURRENT_BINARY_DIR}/${name}.${ranks})
        file(MAKE_DIRECTORY ${folder})
        add_test(NAME ${name}.${ranks}_ranks WORKING_DIRECTORY ${folder}
                 COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                         $<TARGET_FILE:${program}> .${extension})
        set_tests_properties(${name}.${ranks}_ranks PROPERTIES TIMEOUT 120 PROCESSORS ${ranks} LABELS "${ARGN}")
        slabio_set_environment(${name}.${ranks}_ranks)
    endforeach()
endfunction()

add_executable(c_tests c_test.c)
set_target_properties(c_tests PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(c_tests PRIVATE -pedantic)
target_link_libraries(c_tests PRIVATE slabio::slabio)
slabio_add_binding_tests(C c_tests)
add_custom_target(binding_tests DEPENDS c_tests skip_syncs)

if(NOT SLABIO_HAS_FORTRAN)
    return()
endif()
add_executable(fortran_tests checks.f90 combining_test.f90 errors_test.f90 growth_test.f90 main.f90 product_test.f90
                             values_test.F90)
target_link_libraries(fortran_tests PRIVATE slabio_mpi_modules slabio::fortran)
# It passes an array of assumed size on purpose, of which gfortran 15 has a warning with no option of its own.
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU AND CMAKE_Fortran_COMPILER_VERSION VERSION_GREATER_EQUAL 15)
    set_source_files_properties(errors_test.f90 PROPERTIES COMPILE_OPTIONS -Wno-error)
endif()
slabio_add_binding_tests(Fortran fortran_tests fortran)
add_dependencies(binding_tests fortran_tests)

add_executable(fortran_scenario scenario.f90)
target_link_libraries(fortran_scenario PRIVATE slabio_mpi_modules slabio::fortran)

# netCDF-Fortran, which need not be parallel, reads what yambo_bse wrote. Only its own compiler can read its module.
find_library(NetCDFF_LIBRARY netcdff)
find_path(NetCDFF_MODULE_DIR netcdf.mod)
if(NetCDFF_LIBRARY AND NetCDFF_MODULE_DIR)
    include(CheckSourceCompiles)
    set(CMAKE_REQUIRED_FLAGS -I${NetCDFF_MODULE_DIR})  # As an include directory, CMake would leave /usr/include out.
    check_source_compiles(Fortran "use netcdf\nend" NetCDFF_USABLE)
endif()
if(NetCDFF_USABLE)
    add_executable(same_kernel same_kernel.f90)
    target_compile_options(same_kernel PRIVATE -I${NetCDFF_MODULE_DIR})
    target_link_libraries(same_kernel PRIVATE ${NetCDFF_LIBRARY})
elseif(SLABIO_ALL_TESTS)
    message(FATAL_ERROR "SLABIO_ALL_TESTS is ON, but there is no netCDF-Fortran for ${CMAKE_Fortran_COMPILER}.")
endif()
