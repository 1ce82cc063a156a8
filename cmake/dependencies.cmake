# Finds the libraries that slabio is built on.
include(cmake/consistency.cmake)

# Defines the imported target NAME for a C library that has no CMake package on every system.
function(slabio_find_library name header)
    cmake_parse_arguments(PARSE_ARGV 2 arg "" "UNLESS" "NAMES;HINTS")
    find_library(${name}_LIBRARY NAMES ${arg_NAMES} NAMES_PER_DIR)
    get_filename_component(library_dir "${${name}_LIBRARY}" DIRECTORY)
    list(TRANSFORM arg_HINTS PREPEND "${library_dir}/")
    # The header beside the library comes before any other.
    find_path(${name}_INCLUDE_DIR ${header} HINTS ${arg_HINTS} "${library_dir}/../include" NO_DEFAULT_PATH)
    find_path(${name}_INCLUDE_DIR ${header})
    if(NOT ${name}_LIBRARY OR NOT ${name}_INCLUDE_DIR)
        if(arg_UNLESS)
            set(other_way " Or set ${arg_UNLESS} to OFF.")
        endif()
        message(FATAL_ERROR "slabio needs ${name} (${header} and its library). "
                            "Add its prefix to CMAKE_PREFIX_PATH, or let ./run set everything up.${other_way}")
    endif()
    add_library(${name} UNKNOWN IMPORTED)
    set_target_properties(${name} PROPERTIES IMPORTED_LOCATION "${${name}_LIBRARY}"
                                             INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}")
endfunction()

# Has another language take the MPI that C++ has, unless it was given one.
function(slabio_wrapper_beside language name)
    get_filename_component(folder "${MPI_CXX_COMPILER}" DIRECTORY)
    get_filename_component(own_name "${MPI_CXX_COMPILER}" NAME)
    string(REGEX REPLACE "^mpi(cxx|c\\+\\+|CC)" ${name} name "${own_name}")
    if(NOT MPI_${language}_COMPILER AND NOT name STREQUAL own_name AND EXISTS "${folder}/${name}")
        set(MPI_${language}_COMPILER "${folder}/${name}" CACHE FILEPATH "MPI compiler for ${language}" FORCE)
    endif()
endfunction()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3.1 REQUIRED COMPONENTS CXX)
slabio_wrapper_beside(C mpicc)
find_package(MPI 3.1 REQUIRED COMPONENTS C)
slabio_check_same_mpi("MPI's C library" ${MPI_C_LIBRARIES})
find_package(OpenMP REQUIRED COMPONENTS CXX)
if(OpenMP_CXX_LIB_NAMES MATCHES "^gomp")  # By name, since the stack may have a newer one than the compiler.
    set_target_properties(OpenMP::OpenMP_CXX PROPERTIES INTERFACE_LINK_LIBRARIES "${OpenMP_CXX_LIB_NAMES}")
endif()

if(SLABIO_HAS_HDF5_LIBRARY)
    set(HDF5_PREFER_PARALLEL ON)
    find_package(HDF5 1.10.5 COMPONENTS C HL)
    set(advice "Set HDF5_ROOT to a parallel one (Debian: libhdf5-openmpi-dev), and configure again with --fresh. "
               "Or set SLABIO_HDF5 and SLABIO_NETCDF4 to OFF.")
    if(NOT HDF5_FOUND)
        message(FATAL_ERROR "slabio needs HDF5 1.10.5 or later, with its high-level library. " ${advice})
    elseif(NOT HDF5_IS_PARALLEL AND NOT HDF5_PROVIDES_PARALLEL)  # The second is HDF5 2's, which CMake 3 does not know.
        message(FATAL_ERROR "slabio needs a parallel HDF5, but the one in ${HDF5_INCLUDE_DIRS} is serial. " ${advice})
    endif()
    slabio_files_of(hdf5_files hdf5::hdf5)
    list(FILTER hdf5_files INCLUDE REGEX "libhdf5[^/]*$")
    slabio_check_same_mpi(HDF5 ${hdf5_files})
endif()
if(SLABIO_NETCDF4)
    slabio_find_library(NetCDF netcdf.h NAMES netcdf_mpi netcdf HINTS netcdf/mpi/include UNLESS SLABIO_NETCDF4)
    slabio_check_same_mpi(NetCDF ${NetCDF_LIBRARY})
    slabio_check_netcdf(${hdf5_files})
endif()
if(SLABIO_CDF5)
    slabio_find_library(PnetCDF pnetcdf.h NAMES pnetcdf UNLESS SLABIO_CDF5)
    slabio_check_same_mpi(PnetCDF ${PnetCDF_LIBRARY})
endif()
slabio_find_library(Highway hwy/highway.h NAMES hwy)
# The kernels use nothing that SSSE3 or the extensions of AVX-512 add. Later instruction sets have lower bits.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
    target_compile_definitions(Highway INTERFACE "HWY_DISABLED_TARGETS=(HWY_SSSE3|(HWY_AVX3-1))")
endif()
slabio_find_library(xxHash xxhash.h NAMES xxhash)
slabio_find_library(Deflate libdeflate.h NAMES deflate)
slabio_find_library(IsaL isa-l/igzip_lib.h NAMES isal)
slabio_find_library(Zstd zstd.h NAMES zstd)
find_package(fmt 9 REQUIRED)
find_package(tomlplusplus 3 REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)
find_package(CLI11 2 REQUIRED)

if(SLABIO_TESTS)
    find_package(GTest CONFIG REQUIRED)
    slabio_find_library(RapidCheck rapidcheck.h NAMES rapidcheck)
endif()

# A conda environment's libraries need its own libstdc++, which may be newer than the compiler's.
get_filename_component(SLABIO_STACK_LIBDIR "${Highway_LIBRARY}" DIRECTORY)
if(NOT EXISTS "${SLABIO_STACK_LIBDIR}/../conda-meta")
    set(SLABIO_STACK_LIBDIR "")
endif()

if(SLABIO_TESTS OR SLABIO_BENCH)  # ParallelIO is a peer, and a user of `slabio run`.
    find_library(PIO_LIBRARY pioc)
    find_path(PIO_INCLUDE_DIR pio.h)
endif()
