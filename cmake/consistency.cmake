# Refuses libraries that would link, and then crash: those built on another MPI or HDF5, or on none.

# The shared libraries among `files`, or needed by them, whose names match `pattern`.
function(slabio_shared_names result pattern)
    set(names "")
    foreach(file IN LISTS ARGN)
        if(CMAKE_OBJDUMP AND EXISTS "${file}" AND NOT file MATCHES "\\.a$")
            execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${file} OUTPUT_VARIABLE header ERROR_QUIET)
            string(REGEX MATCHALL "(NEEDED|SONAME) +[^\n]+" lines "${header}")
            list(TRANSFORM lines REPLACE "^[A-Z]+ +" "")
            list(APPEND names ${lines})
        endif()
    endforeach()
    list(FILTER names INCLUDE REGEX "${pattern}")
    list(REMOVE_DUPLICATES names)
    set(${result} "${names}" PARENT_SCOPE)
endfunction()

# Which MPI the libraries are, or were built on; empty if that cannot be told. The number in the name of an MPI's C
# library stands for its ABI: MPICH, Intel MPI, MVAPICH and Cray's all have 12.
function(slabio_mpi_of result)
    slabio_shared_names(names "^libmpi(ch|_cray|_gnu[_0-9]*|_intel|_nvidia|_amd)?\\.so\\.[0-9]+" ${ARGN})
    set(kind "")
    if(names MATCHES "\\.so\\.([0-9]+)")
        set(kind "libmpi.so.${CMAKE_MATCH_1}")
        if(CMAKE_MATCH_1 EQUAL 12)
            set(kind "MPICH or a relative")
        elseif(CMAKE_MATCH_1 EQUAL 40)
            set(kind "Open MPI")
        endif()
    elseif(CMAKE_NM AND ARGV1 MATCHES "\\.a$")
        execute_process(COMMAND ${CMAKE_NM} ${ARGV1} OUTPUT_VARIABLE symbols ERROR_QUIET)
        if(symbols MATCHES " ompi_mpi_")
            set(kind "Open MPI")
        endif()
    endif()
    set(${result} "${kind}" PARENT_SCOPE)
endfunction()

function(slabio_check_same_mpi title)
    slabio_mpi_of(ours ${MPI_CXX_LIBRARIES})
    slabio_mpi_of(theirs ${ARGN})
    if(ours AND theirs AND NOT ours STREQUAL theirs)
        message(FATAL_ERROR "${title} (${ARGV1}) was built on ${theirs}, but slabio would be built on ${ours} "
                            "(${MPI_CXX_COMPILER}). All must use one MPI: load matching modules, or set MPI_HOME and "
                            "CMAKE_PREFIX_PATH, and configure again with --fresh.")
    endif()
endfunction()

function(slabio_check_netcdf)
    set(says "")
    if(EXISTS "${NetCDF_INCLUDE_DIR}/netcdf_meta.h")
        file(STRINGS "${NetCDF_INCLUDE_DIR}/netcdf_meta.h" says REGEX "define +NC_HAS_PARALLEL4 +1")
    endif()
    if(NOT says OR NOT EXISTS "${NetCDF_INCLUDE_DIR}/netcdf_par.h")
        message(FATAL_ERROR "slabio needs a parallel NetCDF-C, but ${NetCDF_LIBRARY} is serial. Put one for which "
                            "`nc-config --has-parallel4` says yes first in CMAKE_PREFIX_PATH (Debian: libnetcdf-mpi-dev), "
                            "and configure again with --fresh. Or set SLABIO_NETCDF4 to OFF.")
    endif()
    set(hdf5_name "^libhdf5(_serial|_openmpi|_mpich|_parallel[a-z_0-9]*)?\\.so")
    slabio_shared_names(ours "${hdf5_name}" ${ARGN})
    slabio_shared_names(theirs "${hdf5_name}" ${NetCDF_LIBRARY})
    if(ours AND theirs AND NOT ours STREQUAL theirs)
        message(FATAL_ERROR "NetCDF (${NetCDF_LIBRARY}) was built on ${theirs}, but slabio would be built on ${ours} "
                            "(${ARGV0}). Set HDF5_ROOT to NetCDF's own HDF5, and configure again with --fresh.")
    endif()
endfunction()
