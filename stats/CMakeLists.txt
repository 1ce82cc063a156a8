add_library(slabio_stats OBJECT kernel.cpp scan.cpp)
target_link_libraries(slabio_stats PRIVATE slabio_internal Highway OpenMP::OpenMP_CXX)
