# The GPU archive's benchmark has these two as well.
add_library(slabio_bench_harness OBJECT harness.cpp machine.cpp raw.cpp)
target_link_libraries(slabio_bench_harness PRIVATE slabio_internal MPI::MPI_CXX)
add_library(slabio_bench_report OBJECT report.cpp)
target_link_libraries(slabio_bench_report PRIVATE slabio_internal MPI::MPI_CXX nlohmann_json::nlohmann_json)

add_library(slabio_bench_main OBJECT main.cpp)
target_link_libraries(slabio_bench_main PRIVATE slabio_internal MPI::MPI_CXX CLI11::CLI11)
slabio_optimise_lightly(slabio_bench_main slabio_bench_report)

add_executable(slabio-bench
    cases.cpp
    climate/climate.cpp
    climate/history.cpp
    climate/pnetcdf_varn.cpp
    combine/neighbours.cpp
    combine/reduce.cpp
    compress/compress.cpp
    compress/field.cpp
    compress/netcdf.cpp
    growth/series.cpp
    growth/small.cpp
    interleaved/columns.cpp
    interleaved/hdf5.cpp
    interleaved/interleaved.cpp
    interleaved/mpi_io.cpp
    matrix/chunks.cpp
    matrix/hdf5.cpp
    matrix/kernel.cpp
    matrix/languages.cpp
    matrix/matrix.cpp
    matrix/netcdf.cpp
    matrix/pnetcdf.cpp
    matrix/slabio.cpp
    overlap/loop.cpp
    overlap/time_loop.cpp
    overlap/uneven.cpp
    parallel_hdf5.cpp
    read/read.cpp
    restart/restart.cpp
    scale/heap_meter.cpp
    scale/scale.cpp
    scale/simulation.cpp
    shapes/cuts.cpp
    shapes/pnetcdf.cpp
    shapes/shapes.cpp
    stats/bare_read.cpp
    stats/find.cpp
    stats/scans.cpp
    stats/stats.cpp
)
target_link_libraries(slabio-bench PRIVATE slabio_run slabio_bench_main slabio_bench_harness slabio_bench_report slabio_core
                                           slabio_cli_shared slabio_stats_bench slabio_device Highway
                                           OpenMP::OpenMP_CXX NetCDF PnetCDF hdf5::hdf5)

set_source_files_properties(climate/pnetcdf_varn.cpp matrix/pnetcdf.cpp scale/heap_meter.cpp scale/simulation.cpp
                            shapes/cuts.cpp shapes/pnetcdf.cpp shapes/shapes.cpp stats/bare_read.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

target_compile_definitions(slabio-bench PRIVATE $<$<BOOL:${SLABIO_HAS_CUDA}>:SLABIO_HAS_CUDA>)

if(SLABIO_HAS_FORTRAN)
    target_sources(slabio-bench PRIVATE matrix/fortran.f90)
    target_compile_definitions(slabio-bench PRIVATE SLABIO_HAS_FORTRAN)
    target_link_libraries(slabio-bench PRIVATE slabio_fortran_objects)
endif()

if(TARGET slabio_python)
    add_library(kernel_for_python MODULE matrix/for_python.cpp)
    target_link_libraries(kernel_for_python PRIVATE slabio)
    add_dependencies(slabio-bench kernel_for_python)
endif()

# The other peers are optional.
if(PIO_LIBRARY AND PIO_INCLUDE_DIR)
    target_sources(slabio-bench PRIVATE climate/parallel_io.cpp)
    set_source_files_properties(climate/parallel_io.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
    target_compile_definitions(slabio-bench PRIVATE SLABIO_HAS_PIO)
    target_include_directories(slabio-bench SYSTEM PRIVATE ${PIO_INCLUDE_DIR})
    target_link_libraries(slabio-bench PRIVATE ${PIO_LIBRARY})
endif()

find_library(Blosc2_LIBRARY blosc2)
find_path(Blosc2_INCLUDE_DIR blosc2.h)
# ADIOS2's C++ target changed its name in 2.11.
find_package(ADIOS2 CONFIG QUIET)
foreach(target adios2::cxx_mpi adios2::cxx11_mpi)
    if(TARGET ${target})
        target_sources(slabio-bench PRIVATE bp5.cpp climate/adios2.cpp interleaved/adios2.cpp matrix/adios2.cpp
                                            overlap/adios2.cpp stats/adios2.cpp)
        target_compile_definitions(slabio-bench PRIVATE SLABIO_HAS_ADIOS2)
        target_link_libraries(slabio-bench PRIVATE ${target})
        if(Blosc2_LIBRARY AND Blosc2_INCLUDE_DIR)
            target_sources(slabio-bench PRIVATE compress/adios2.cpp)
            target_compile_definitions(slabio-bench PRIVATE SLABIO_HAS_BLOSC2)
            target_include_directories(slabio-bench SYSTEM PRIVATE ${Blosc2_INCLUDE_DIR})
            target_link_libraries(slabio-bench PRIVATE ${Blosc2_LIBRARY})
        endif()
        break()
    endif()
endforeach()
