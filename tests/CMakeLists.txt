# Tests spend their time in the library, so theirs is better spent compiling quickly.
if(NOT SLABIO_SANITIZE)
    add_compile_options(-O1)
endif()

# Tests run side by side, and on more ranks than there are cores, so a rank is bound to none and yields when it waits.
set(sharing_cores MPIR_CVAR_CH4_PROGRESS_THROTTLE=1 MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT=256
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none)
# All are on one node, and Open MPI 5 would spend a second of each start on looking for networks.
list(APPEND sharing_cores OMPI_MCA_btl=self,vader)

add_library(skip_syncs MODULE programs/skip_syncs.c)
target_compile_options(skip_syncs PRIVATE -fno-sanitize=all)  # It is loaded into mpiexec and Python.
target_link_options(skip_syncs PRIVATE -fno-sanitize=all)

# Gives a test its environment, with the further arguments. Only the crash suites wait for the disk.
function(slabio_set_environment test)
    set(environment ${sharing_cores} ${ARGN})
    if(NOT test MATCHES "Crashes|kills")
        list(APPEND environment LD_PRELOAD=$<TARGET_FILE:skip_syncs>)
    endif()
    set_tests_properties(${test} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

add_library(slabio_test_support INTERFACE)
target_include_directories(slabio_test_support INTERFACE .)
target_link_libraries(slabio_test_support INTERFACE slabio_core GTest::gtest)

add_library(hooked_disk OBJECT support/disk.cpp)
target_include_directories(hooked_disk PUBLIC .)
add_library(caching_client OBJECT support/caching_client.cpp)
target_include_directories(caching_client PUBLIC .)
target_link_libraries(caching_client PUBLIC slabio_core)
target_compile_options(caching_client PRIVATE -U_FORTIFY_SOURCE)  # That defines `open` and `pread` inline.
add_library(campaign OBJECT support/campaign.cpp)
target_include_directories(campaign PUBLIC .)
target_link_libraries(campaign PUBLIC slabio_core)

add_library(test_gpu OBJECT support/gpu.cpp)
target_include_directories(test_gpu PUBLIC .)
target_link_libraries(test_gpu PUBLIC slabio_core)
if(SLABIO_HAS_CUDA)
    target_compile_definitions(test_gpu PUBLIC SLABIO_HAS_CUDA)
    target_link_libraries(test_gpu PUBLIC CUDA::cudart_static)
endif()

add_executable(unit_tests
    unit/chunking_test.cpp
    unit/codec_test.cpp
    unit/decisions_test.cpp
    unit/fuzz_test.cpp
    unit/geometry_test.cpp
    unit/lease_test.cpp
    unit/many_records_test.cpp
    unit/patch_test.cpp
    unit/pipeline_test.cpp
    unit/records_test.cpp
    unit/regions_test.cpp
    unit/schema_test.cpp
    unit/settings_test.cpp
    unit/stats_test.cpp
    unit/trees_test.cpp
    unit/tuning_test.cpp
    unit/views_test.cpp
)
target_link_libraries(unit_tests PRIVATE slabio_test_support slabio_tuning hooked_disk GTest::gtest_main RapidCheck
                                         Highway xxHash)
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
set_tests_properties(unit PROPERTIES TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1 max_success=3000")

add_executable(mpi_tests
    mpi/background_test.cpp
    mpi/batches_test.cpp
    mpi/checkpoints_test.cpp
    mpi/clients_test.cpp
    mpi/compression_test.cpp
    mpi/contents_test.cpp
    mpi/conversions_test.cpp
    mpi/crashes_test.cpp
    mpi/datatypes_test.cpp
    mpi/definitions_test.cpp
    mpi/devices_test.cpp
    mpi/errors_test.cpp
    mpi/fixture.cpp
    mpi/growth_crashes_test.cpp
    mpi/guarantees_test.cpp
    mpi/scans_test.cpp
    mpi/large_test.cpp
    mpi/layouts_test.cpp
    mpi/live_files_test.cpp
    mpi/main.cpp
    mpi/masks_test.cpp
    mpi/names_test.cpp
    mpi/nodes_test.cpp
    mpi/progress_test.cpp
    mpi/queries_test.cpp
    mpi/reading_test.cpp
    mpi/reduced_puts_test.cpp
    mpi/reductions_test.cpp
    mpi/resume_test.cpp
    mpi/rounding_test.cpp
    mpi/routes_test.cpp
    mpi/rows_test.cpp
    mpi/spans_test.cpp
    mpi/steps_test.cpp
    mpi/strings_test.cpp
    mpi/syncs.cpp
    mpi/timeline.cpp
    mpi/windows_test.cpp
    mpi/writes_together_test.cpp
)
set_target_properties(mpi_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 19)
add_dependencies(mpi_tests skip_syncs)
target_link_libraries(mpi_tests PRIVATE slabio_test_support hooked_disk caching_client campaign test_gpu NetCDF
                                        nlohmann_json::nlohmann_json)

# Runs the tests that `filter` selects. Further arguments are for their environment.
function(slabio_add_mpi_test name ranks filter)
    set(seconds 300)
    if(SLABIO_SANITIZE)
        set(seconds 900)
    endif()
    add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} ${MPIEXEC_PREFLAGS}
                                  $<TARGET_FILE:mpi_tests> --gtest_filter=${filter})
    set_tests_properties(${name} PROPERTIES TIMEOUT ${seconds} PROCESSORS ${ranks})
    slabio_set_environment(${name} HDF5_PLUGIN_PRELOAD=:: ${ARGN})  # no plugins
endfunction()

if(SLABIO_HAS_CUDA)
    # What takes device memory again, on a real GPU.
    slabio_add_mpi_test(Cuda 2 *Device*-*/Scans.* TEST_GPU=cuda)
    set_tests_properties(Cuda PROPERTIES SKIP_REGULAR_EXPRESSION "no GPU: ")
endif()

# The short form runs each suite on two ranks in all formats, on one rank in one format, and on three or four in
# another. What is labelled "long" runs only in the long form, where every entry takes all formats.
set(turn 0)
foreach(suite Batches Checkpoints Clients Compression Contents Conversions Crashes Definitions Devices Errors
              GrowthCrashes Guarantees InBackground Layouts LiveFiles Masks Names Progress Queries Scans ReducedPuts Reductions Resume
              Reading Rounding Routes Rows Spans Steps Strings Windows)
    # MPI-IO's collective calls spin, which makes these suites slow where ranks outnumber the cores.
    set(most_ranks 4)
    if(suite MATCHES "Clients|Compression|Definitions|Guarantees|InBackground|Layouts|Masks|Progress|Rows|Steps")
        set(most_ranks 3)
    elseif(suite MATCHES "Conversions|Devices|LiveFiles|Scans|Names|Queries|Reading|Rounding|Spans|Strings")
        set(most_ranks 2)
    endif()
    set(least_ranks 1)
    if(suite MATCHES Crashes)  # Their resumes are on one rank, and python.kills has three.
        set(least_ranks 2)
        set(most_ranks 2)
    endif()
    math(EXPR turn "${turn} + 1")
    math(EXPR left_out "3 + ${turn} % 2")
    foreach(ranks RANGE ${least_ranks} ${most_ranks})
        math(EXPR format "${turn} + (${ranks} + 1) / 2")
        set(formats TEST_TURN=${format})
        if(ranks EQUAL 2 AND NOT SLABIO_SANITIZE)
            set(formats)
        endif()
        slabio_add_mpi_test(${suite}.${ranks}_ranks ${ranks} ${suite}.*:*/${suite}.* ${formats})
    endforeach()
    if(most_ranks EQUAL 4)
        set_tests_properties(${suite}.${left_out}_ranks PROPERTIES LABELS long)
    endif()
endforeach()
# CI runs these once. Only its long form repeats them under sanitizers and on Debian's stack.
set_tests_properties(Crashes.2_ranks LiveFiles.2_ranks PROPERTIES LABELS long_to_repeat)
slabio_add_mpi_test(Reductions.7_ranks 7 Reductions.*-*Memory*)
slabio_add_mpi_test(Datatypes 1 Datatypes.*)
slabio_add_mpi_test(WritesTogether.2_ranks 2 */WritesTogether.*)

# MPICH can treat one machine as several nodes, between which it uses no shared memory.
execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher ERROR_QUIET)
if(launcher MATCHES "^HYDRA")
    set(placements blocks turns)
    foreach(suite Batches Checkpoints ReducedPuts Reductions Routes Windows)
        set(filter Nodes.*:${suite}.*:*/${suite}.*)
        math(EXPR turn "${turn} + 1")
        set(nodes MPIR_CVAR_NUM_CLIQUES=2 TEST_TURN=${turn})
        slabio_add_mpi_test(${suite}.nodes_in_blocks 4 ${filter} ${nodes} MPIR_CVAR_CLIQUES_BY_BLOCK=1)
        slabio_add_mpi_test(${suite}.nodes_in_turns 3 ${filter} ${nodes} MPIR_CVAR_CLIQUES_BY_BLOCK=0)
        list(REVERSE placements)
        list(GET placements 0 left_out)
        set_tests_properties(${suite}.nodes_in_${left_out} PROPERTIES LABELS long)
    endforeach()
endif()

# It takes 3 GiB of memory and some minutes, so it runs only with `./run test -C slow`.
add_test(NAME Large CONFIGURATIONS slow COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS}
                                                $<TARGET_FILE:mpi_tests> --gtest_filter=*/Large.*)
set_tests_properties(Large PROPERTIES TIMEOUT 1800 PROCESSORS 2)
add_test(NAME Crashes.all_cases CONFIGURATIONS slow
         COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 ${MPIEXEC_PREFLAGS} $<TARGET_FILE:mpi_tests>
                 --gtest_filter=*/Crashes.*)
set_tests_properties(Crashes.all_cases PROPERTIES TIMEOUT 7200 PROCESSORS 2)
slabio_set_environment(Crashes.all_cases HDF5_PLUGIN_PRELOAD=:: TEST_EFFORT=23)

add_subdirectory(bindings)
add_subdirectory(netcdf)
if(SLABIO_HAS_CUDA)
    add_subdirectory(gpu)
endif()

add_library(kill_at_write MODULE programs/kill_at_write.cpp)
target_link_libraries(kill_at_write PRIVATE hooked_disk)
target_link_directories(kill_at_write PRIVATE ${SLABIO_STACK_LIBDIR})  # It may be the first to load libstdc++.

add_library(slow_syncs MODULE programs/slow_syncs.c)
target_compile_definitions(slow_syncs PRIVATE _GNU_SOURCE)

add_library(spoil_writes MODULE programs/spoil_writes.cpp)
target_link_libraries(spoil_writes PRIVATE hooked_disk)
target_link_directories(spoil_writes PRIVATE ${SLABIO_STACK_LIBDIR})

add_library(kill_at_opening MODULE programs/kill_at_opening.cpp)
target_link_libraries(kill_at_opening PRIVATE ${CMAKE_DL_LIBS})
target_link_directories(kill_at_opening PRIVATE ${SLABIO_STACK_LIBDIR})

add_executable(survivor programs/survivor.cpp)
target_link_libraries(survivor PRIVATE campaign)

add_executable(appender programs/appender.cpp)
target_link_libraries(appender PRIVATE slabio)

add_executable(scenario programs/scenario.cpp)
target_link_libraries(scenario PRIVATE slabio)

add_executable(random_program random/cuts.cpp random/draw_design.cpp random/draw_program.cpp random/judge.cpp
                              random/main.cpp random/model.cpp random/perform.cpp random/program.cpp)
target_include_directories(random_program PRIVATE .)
target_link_libraries(random_program PRIVATE slabio NetCDF fmt::fmt)  # so it sees only the public API
add_dependencies(random_program kill_at_write skip_syncs)
if(SLABIO_SANITIZE)  # These only loop over the test's own arrays.
    set_source_files_properties(random/draw_program.cpp random/judge.cpp random/model.cpp PROPERTIES
                                COMPILE_OPTIONS "-fno-sanitize=all;-O1")
endif()

function(slabio_check_python result candidate)
    execute_process(COMMAND ${candidate} -c "import h5py, netCDF4, pytest, xarray"
                    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(NOT status EQUAL 0)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()
find_program(SLABIO_PYTHON NAMES python3 python VALIDATOR slabio_check_python)
if(NOT SLABIO_PYTHON AND SLABIO_ALL_TESTS)
    message(FATAL_ERROR "SLABIO_ALL_TESTS is ON, but there is no Python with h5py, netCDF4, pytest and xarray.")
elseif(NOT SLABIO_PYTHON)
    add_test(NAME python COMMAND ${CMAKE_COMMAND} -E echo "skipped: no Python with h5py, netCDF4, pytest and xarray")
    set_tests_properties(python PROPERTIES SKIP_REGULAR_EXPRESSION "skipped")
    return()
endif()

set(python_environment
    PYTHONDONTWRITEBYTECODE=1 TEST_BUILD_DIR=${PROJECT_BINARY_DIR} TEST_MPIEXEC=${MPIEXEC_EXECUTABLE}
    TEST_CMAKE=${CMAKE_COMMAND} TEST_MPICXX=${MPI_CXX_COMPILER} TEST_MPICC=${MPI_C_COMPILER})
if(SLABIO_HAS_CUDA)
    list(APPEND python_environment TEST_NVCC=${CMAKE_CUDA_COMPILER})
endif()
if(TARGET slabio_python)
    slabio_add_python_package(python_with_test_gpu ${CMAKE_CURRENT_BINARY_DIR}/python programs/python_gpu.cpp)
    target_link_libraries(python_with_test_gpu PRIVATE test_gpu)
    list(APPEND python_environment PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
if(SLABIO_HAS_FORTRAN)
    list(APPEND python_environment TEST_MPIFORT=${MPI_Fortran_COMPILER} TEST_FORTRAN_ID=${CMAKE_Fortran_COMPILER_ID}
                                   TEST_HAS_MPI_F08=$<BOOL:${MPI_Fortran_HAVE_F08_MODULE}>)
endif()

# Each python/test_NAME.py is the suite python.NAME, unless this build lacks what it tests.
file(GLOB python_suites CONFIGURE_DEPENDS python/test_*.py)
foreach(file ${python_suites})
    string(REGEX REPLACE ".*/test_(.*)\\.py$" "\\1" suite ${file})
    file(STRINGS ${file} imports_package REGEX "^(import|from) slabio")
    if(((imports_package OR suite MATCHES "^(wheel|xarray)$") AND NOT TARGET slabio_python)
       OR (suite MATCHES "^(fortran|ocean)$" AND NOT SLABIO_HAS_FORTRAN)
       OR (suite MATCHES "^bench$" AND NOT SLABIO_BENCH)
       OR (suite MATCHES "^gpu$" AND NOT SLABIO_HAS_CUDA)
       OR (suite MATCHES "^gpu_archive$" AND NOT (TARGET put_speed AND SLABIO_ALL_TESTS)))  # It takes user namespaces.
        continue()
    endif()
    add_test(NAME python.${suite} COMMAND ${SLABIO_PYTHON} -m pytest -q -rs -p no:cacheprovider ${file})
    set_tests_properties(python.${suite} PROPERTIES TIMEOUT 900)
    slabio_set_environment(python.${suite} ${python_environment})
    if(suite MATCHES "^(bench|configure|fortran|install|manual|ocean|package)$")
        set_property(TEST python.${suite} APPEND PROPERTY LABELS fortran)
    endif()
    if(suite MATCHES "^(run|run_pnetcdf|yambo)$")
        set_property(TEST python.${suite} APPEND PROPERTY LABELS run)
    endif()
    if(suite MATCHES "^(configure|gpu_archive|install|package|wheel)$")  # CI also runs each when its files change.
        set_property(TEST python.${suite} APPEND PROPERTY LABELS long)
    elseif(suite MATCHES "^(check|find|layers|manual|map|mistakes|openpmd|tune)$")  # CI runs these on one stack only.
        set_property(TEST python.${suite} APPEND PROPERTY LABELS same_on_all_stacks)
    endif()
endforeach()
set_tests_properties(python.random_programs PROPERTIES TIMEOUT 86400)  # Each job has its own, whatever the effort.
set_tests_properties(python.kills PROPERTIES RUN_SERIAL ON)  # It kills by the clock.
set_tests_properties(python.run python.run_pnetcdf PROPERTIES PROCESSORS 2)  # The stock libraries spin as they wait.

add_test(NAME thousand_kills CONFIGURATIONS slow
         COMMAND ${SLABIO_PYTHON} -m pytest -q -s -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python/test_kills.py)
set_tests_properties(thousand_kills PROPERTIES TIMEOUT 7200 PROCESSORS 2)
slabio_set_environment(thousand_kills ${python_environment} TEST_KILLS=1000)
