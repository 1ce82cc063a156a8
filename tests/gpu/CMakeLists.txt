# What only a CUDA build has: the order of its transfers, and the archive that tests it on a machine with a GPU.

add_executable(transfer_tests lazy_cuda.cpp ordering_test.cpp ${PROJECT_SOURCE_DIR}/stats/device/cuda_device.cpp)
target_include_directories(transfer_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(transfer_tests SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_directories(transfer_tests PRIVATE ${SLABIO_STACK_LIBDIR})
target_link_libraries(transfer_tests PRIVATE GTest::gtest_main)
add_test(NAME transfers COMMAND transfer_tests --gtest_brief=1)
set_tests_properties(transfers PROPERTIES TIMEOUT 120)

# Open MPI loads its parts from where it was installed, so it cannot be packed this way.
if(NOT SLABIO_BENCH OR NOT launcher MATCHES "^HYDRA" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_custom_target(gpu_archive
        COMMAND ${CMAKE_COMMAND} -E echo "The GPU archive needs x86-64, MPICH and SLABIO_BENCH, as on the conda stack."
        COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
    return()
endif()

add_executable(put_speed put_speed.cpp)
target_link_libraries(put_speed PRIVATE slabio_core slabio_bench_harness slabio_bench_report slabio_cli_shared test_gpu)

set(programs mpi_tests put_speed slabio_cli gpu_field device_test stats_bench)  # The first ones have the stack's libstdc++.
list(TRANSFORM programs REPLACE "(.+)" "$<TARGET_FILE:\\1>" OUTPUT_VARIABLE files)
get_filename_component(launchers ${MPIEXEC_EXECUTABLE} REALPATH)
get_filename_component(launchers ${launchers} DIRECTORY)
set(archive ${PROJECT_BINARY_DIR}/slabio-gpu.tar.xz)
add_custom_command(OUTPUT ${archive} DEPENDS ${programs} slabio pack.sh check.sh VERBATIM
                   COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack.sh ${archive} ${files} ${launchers}/mpiexec.hydra
                           ${launchers}/hydra_pmi_proxy)
add_custom_target(gpu_archive DEPENDS ${archive})
