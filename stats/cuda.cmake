# Enables CUDA as SLABIO_CUDA asks, and sets SLABIO_HAS_CUDA.

set(SLABIO_CUDA AUTO CACHE STRING "Take CUDA device memory: ON, OFF, or AUTO for wherever nvcc works")
set_property(CACHE SLABIO_CUDA PROPERTY STRINGS AUTO ON OFF)
set(SLABIO_HAS_CUDA OFF)
if(NOT SLABIO_CUDA)
    return()
endif()

if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX} AND NOT DEFINED ENV{CUDA_PATH} AND IS_DIRECTORY /usr/local/cuda)
    set(ENV{CUDA_PATH} /usr/local/cuda)
endif()
include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
    set(own_architectures "${CMAKE_CUDA_ARCHITECTURES}$ENV{CUDAARCHS}")
    if(NOT own_architectures)
        # Later GPUs compile the last one's PTX when it is first used.
        set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90)
    endif()
    execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE nvcc_version)
    if(nvcc_version MATCHES "release ([0-9]+)" AND CMAKE_MATCH_1 GREATER_EQUAL 12)
        enable_language(CUDA)
        find_package(CUDAToolkit REQUIRED)
        set(SLABIO_HAS_CUDA ON)
        # The targets name the runtime that they want.
        set(CMAKE_CUDA_RUNTIME_LIBRARY None)
        set(CMAKE_CUDA_STANDARD 17)
        set(nvcc_options -Xcompiler=-Wall,-Wextra $<$<BOOL:${SLABIO_WERROR}>:--Werror=all-warnings>)
        add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_options}>")
    endif()
endif()

string(TOUPPER ${SLABIO_CUDA} cuda_wish)
if(NOT SLABIO_HAS_CUDA AND NOT cuda_wish STREQUAL "AUTO")
    message(FATAL_ERROR "SLABIO_CUDA is ${SLABIO_CUDA}, but there is no working nvcc of CUDA 12 or later. "
                        "Put it on PATH or set CUDACXX, or set SLABIO_CUDA to OFF.")
endif()
message(STATUS "slabio takes CUDA device memory: ${SLABIO_HAS_CUDA}")
