foreach(example bse_kernel e3sm_replay stencil)
    add_executable(${example} ${example}.cpp)
    target_link_libraries(${example} PRIVATE slabio::slabio)
endforeach()
