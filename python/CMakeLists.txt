# The Python package. pip builds it through pyproject.toml. In the build folder it is in python/, for PYTHONPATH.
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
    execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                    OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    find_package(nanobind 2.4 CONFIG QUIET)
endif()
if(NOT nanobind_FOUND)
    set(kind STATUS)
    if(NOT SLABIO_PYTHON_PACKAGE STREQUAL AUTO)
        set(kind FATAL_ERROR)
    endif()
    message(${kind} "The Python package needs Python 3.11 or later, with its headers, and nanobind 2.4 or later")
    return()
endif()

nanobind_build_library(nanobind-static)
set_target_properties(nanobind-static PROPERTIES COMPILE_OPTIONS -fno-strict-aliasing EXPORT_COMPILE_COMMANDS OFF
                                                 UNITY_BUILD OFF SYSTEM ON)

add_library(slabio_python_objects OBJECT
    native/arrays.cpp
    native/indexing.cpp
    native/module.cpp
    native/reader.cpp
    native/schema.cpp
    native/writer.cpp
)
target_link_libraries(slabio_python_objects PUBLIC slabio_core nanobind-static)
target_compile_definitions(slabio_python_objects PRIVATE SLABIO_VERSION="${PROJECT_VERSION}")
target_compile_options(slabio_python_objects PRIVATE -fvisibility=hidden $<$<CONFIG:Release>:-O2>)

# The package in `folder`, whose module has the library's own code in it, and exports none of that.
function(slabio_add_python_package target folder)
    add_library(${target} MODULE ${ARGN})
    target_link_libraries(${target} PRIVATE slabio_python_objects slabio_drawing)
    target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:--gc-sections)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME _native PREFIX "" SUFFIX "${NB_SUFFIX}"
                                               LIBRARY_OUTPUT_DIRECTORY ${folder}/slabio)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/slabio/*.*)
    foreach(source IN LISTS sources)
        cmake_path(GET source FILENAME name)
        configure_file(${source} ${folder}/slabio/${name} COPYONLY)
    endforeach()
endfunction()

slabio_add_python_package(slabio_python ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS slabio_python DESTINATION slabio COMPONENT python EXCLUDE_FROM_ALL)

# What pip would add, by which xarray finds its engine.
set(metadata ${CMAKE_CURRENT_BINARY_DIR}/slabio-${PROJECT_VERSION}.dist-info)
file(STRINGS ${PROJECT_SOURCE_DIR}/pyproject.toml engine REGEX "^slabio = ")
string(REPLACE "\"" "" engine "${engine}")
file(WRITE ${metadata}/METADATA "Metadata-Version: 2.1\nName: slabio\nVersion: ${PROJECT_VERSION}\n")
file(WRITE ${metadata}/entry_points.txt "[xarray.backends]\n${engine}\n")
