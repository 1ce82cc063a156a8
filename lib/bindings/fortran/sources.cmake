# The module's sources, each after those that it uses: they are also compiled on trial, for which Make does not sort them.
set(SLABIO_FORTRAN_SOURCES
    constants.f90
    descriptors.f90
    texts.f90
    boxes.f90
    elements.f90
    outcomes.f90
    arguments.f90
    operations.f90
    views.f90
    chunks.f90
    maps.f90
    neighbourhoods.f90
    reductions.f90
    settings.f90
    variables.f90
    verification.f90
    attributes.f90
    pieces.f90
    window_cells.f90
    batches.f90
    files.f90
    schemas.f90
    windows.f90
    puts.f90
    definers.f90
    queries.f90
    readers.f90
    writers.f90
    slabio.f90
)
set(SLABIO_FORTRAN_FOLDER ${CMAKE_CURRENT_LIST_DIR})

# ifx forgets the type of a TYPE(*) argument, and gfortran gives a CLASS(*) one wrong values. So ifx gets a copy of
# the sources with the one in place of the other, but for the interfaces to C.
if(CMAKE_Fortran_COMPILER_ID STREQUAL "IntelLLVM")
    set(SLABIO_FORTRAN_FOLDER ${SLABIO_FORTRAN_GENERATED}/ifx)
    file(GLOB included RELATIVE ${CMAKE_CURRENT_LIST_DIR} CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.inc)
    foreach(name IN LISTS SLABIO_FORTRAN_SOURCES included)
        set(original ${CMAKE_CURRENT_LIST_DIR}/${name})
        if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/ifx/${name})
            set(original ${CMAKE_CURRENT_LIST_DIR}/ifx/${name})
        endif()
        file(READ ${original} text)
        if(NOT name STREQUAL descriptors.f90)
            string(REPLACE "type(*)" "class(*)" text "${text}")
        endif()
        file(CONFIGURE OUTPUT ${SLABIO_FORTRAN_FOLDER}/${name} CONTENT "@text@" @ONLY)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
    endforeach()
endif()
list(TRANSFORM SLABIO_FORTRAN_SOURCES PREPEND ${SLABIO_FORTRAN_FOLDER}/)
