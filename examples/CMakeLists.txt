add_executable(bse_kernel bse_kernel.cpp)
target_link_libraries(bse_kernel PRIVATE slabio::slabio)
