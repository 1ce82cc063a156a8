# Generates the module's sources, and lists them in SLABIO_FORTRAN_SOURCES. They are also compiled on trial, for which
# Make does not sort them, so each stands after those that it uses.
set(SLABIO_FORTRAN_SOURCES
    constants.f90
    boxes.f90
    c_api.f90
    descriptors.f90
    texts.f90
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

# The types that calls are generic in: each with its name in procedures, its declaration, and its number for C.
set(each_number
    "int8|integer(int8)|slabio_int8"
    "int16|integer(int16)|slabio_int16"
    "int32|integer(int32)|slabio_int32"
    "int64|integer(int64)|slabio_int64"
    "real32|real(real32)|slabio_float32"
    "real64|real(real64)|slabio_float64"
    "complex|complex(real32)|slabio_complex64"
    "double_complex|complex(real64)|slabio_complex128"
)
set(each_type ${each_number}
    "text|character(*)|slabio_char"
    "logical|logical|default_logical_type"
    "c_bool|logical(c_bool)|c_bool_type"
)

# Repeats the lines between "!#each number" or "!#each type" and "!#end" for each row of that table, with the row's
# columns in place of @name@, @declaration@ and @type@.
function(slabio_repeat_for_types text_variable)
    set(rest "${${text_variable}}")
    set(done "")
    while(rest MATCHES "!#each ([a-z]+)\n(([^!]|![^#])*)!#end\n")
        set(table each_${CMAKE_MATCH_1})
        set(body "${CMAKE_MATCH_2}")
        string(FIND "${rest}" "${CMAKE_MATCH_0}" first)
        string(LENGTH "${CMAKE_MATCH_0}" length)
        string(SUBSTRING "${rest}" 0 ${first} before)
        math(EXPR first "${first} + ${length}")
        string(SUBSTRING "${rest}" ${first} -1 rest)
        string(APPEND done "${before}")
        foreach(row IN LISTS ${table})
            string(REPLACE "|" ";" row "${row}")
            list(POP_FRONT row name declaration type)
            string(CONFIGURE "${body}" lines @ONLY)
            string(APPEND done "${lines}")
        endforeach()
    endwhile()
    set(${text_variable} "${done}${rest}" PARENT_SCOPE)
endfunction()

include(${CMAKE_CURRENT_LIST_DIR}/c_api.cmake)
set(SLABIO_FORTRAN_FOLDER ${SLABIO_FORTRAN_GENERATED}/sources)
file(GLOB included RELATIVE ${CMAKE_CURRENT_LIST_DIR} CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.inc)
foreach(name IN LISTS SLABIO_FORTRAN_SOURCES included)
    set(original ${CMAKE_CURRENT_LIST_DIR}/${name})
    if(CMAKE_Fortran_COMPILER_ID STREQUAL "IntelLLVM" AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/ifx/${name})
        set(original ${CMAKE_CURRENT_LIST_DIR}/ifx/${name})
    endif()
    if(name STREQUAL c_api.f90)
        slabio_translate_c_api(text)
    else()
        file(READ ${original} text)
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${original})
        slabio_repeat_for_types(text)
    endif()
    # ifx forgets the type of a TYPE(*) argument, and gfortran gives a CLASS(*) one wrong values.
    if(CMAKE_Fortran_COMPILER_ID STREQUAL "IntelLLVM" AND NOT name STREQUAL descriptors.f90)
        string(REPLACE "type(*)" "class(*)" text "${text}")
    endif()
    file(CONFIGURE OUTPUT ${SLABIO_FORTRAN_FOLDER}/${name} CONTENT "@text@" @ONLY)
endforeach()
list(TRANSFORM SLABIO_FORTRAN_SOURCES PREPEND ${SLABIO_FORTRAN_FOLDER}/)
