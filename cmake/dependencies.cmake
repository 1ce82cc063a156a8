# Finds the libraries that slabio is built on.

# Defines the imported target NAME for a C library that has no CMake package on every system.
function(slabio_find_library name header)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "NAMES;HINTS")
    find_library(${name}_LIBRARY NAMES ${arg_NAMES} NAMES_PER_DIR)
    get_filename_component(library_dir "${${name}_LIBRARY}" DIRECTORY)
    list(TRANSFORM arg_HINTS PREPEND "${library_dir}/")
    find_path(${name}_INCLUDE_DIR ${header} HINTS ${arg_HINTS} "${library_dir}/../include")
    if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE_DIR)
        message(FATAL_ERROR "slabio needs ${name} (${header} and its library). "
                            "Add its prefix to CMAKE_PREFIX_PATH, or let ./run set everything up.")
    endif()
    add_library(${name} UNKNOWN IMPORTED)
    set_target_properties(${name} PROPERTIES IMPORTED_LOCATION "${${name}_LIBRARY}"
                                             INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.1 REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)

set(HDF5_PREFER_PARALLEL ON)
find_package(HDF5 1.10.2 REQUIRED COMPONENTS C HL)
if(NOT HDF5_IS_PARALLEL)
    message(FATAL_ERROR "slabio needs a parallel HDF5, but the one in ${HDF5_INCLUDE_DIRS} is serial. "
                        "Set HDF5_ROOT to a parallel one.")
endif()
slabio_find_library(NetCDF netcdf_par.h NAMES netcdf_mpi netcdf HINTS netcdf/mpi/include)
slabio_find_library(PnetCDF pnetcdf.h NAMES pnetcdf)
slabio_find_library(Highway hwy/highway.h NAMES hwy)
slabio_find_library(xxHash xxhash.h NAMES xxhash)
find_package(fmt 9 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(CLI11 2 REQUIRED)

if(SLABIO_TESTS)
    find_package(GTest CONFIG REQUIRED)
    slabio_find_library(RapidCheck rapidcheck.h NAMES rapidcheck)
    slabio_find_library(Zstd zstd.h NAMES zstd)
endif()

# A conda environment's libraries need its own libstdc++, which may be newer than the compiler's.
get_filename_component(SLABIO_STACK_LIBDIR "${NetCDF_LIBRARY}" DIRECTORY)
if(NOT EXISTS "${SLABIO_STACK_LIBDIR}/../conda-meta")
    set(SLABIO_STACK_LIBDIR "")
endif()
