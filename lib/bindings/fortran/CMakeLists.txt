add_library(slabio_fortran_objects OBJECT ${SLABIO_FORTRAN_SOURCES} glue.c glue_mpi.c)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
file(MAKE_DIRECTORY ${modules})
set(SLABIO_MODULE_DIR ${modules} CACHE INTERNAL "")
set_target_properties(slabio_fortran_objects PROPERTIES Fortran_MODULE_DIRECTORY ${modules} UNITY_BUILD OFF)
# The other headers beside the Fortran compiler's are not for every C compiler.
configure_file(${SLABIO_FORTRAN_BINDING} binding/ISO_Fortran_binding.h COPYONLY)
target_include_directories(slabio_fortran_objects SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/binding)
target_include_directories(slabio_fortran_objects PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib
                                                          ${SLABIO_FORTRAN_GENERATED}
                                                  INTERFACE ${modules})
target_link_libraries(slabio_fortran_objects PRIVATE MPI::MPI_C)
# By default ifx's true is -1, which is no value of C's bool.
target_compile_options(slabio_fortran_objects PRIVATE "$<$<COMPILE_LANG_AND_ID:Fortran,IntelLLVM>:SHELL:-fpscomp logicals>")

add_library(slabio_fortran $<TARGET_OBJECTS:slabio_fortran_objects>)
add_library(slabio::fortran ALIAS slabio_fortran)
set_target_properties(slabio_fortran PROPERTIES EXPORT_NAME fortran LINKER_LANGUAGE Fortran
                                                VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
slabio_export_only(slabio_fortran exports.map)
target_include_directories(slabio_fortran INTERFACE $<BUILD_INTERFACE:${modules}>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/slabio/fortran>)
target_link_libraries(slabio_fortran PUBLIC slabio $<BUILD_INTERFACE:MPI::MPI_Fortran>)
