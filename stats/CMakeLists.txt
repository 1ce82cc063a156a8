add_library(slabio_stats OBJECT kernel.cpp scan.cpp)
target_link_libraries(slabio_stats PRIVATE slabio_internal Highway OpenMP::OpenMP_CXX)
set_target_properties(slabio_stats PROPERTIES UNITY_BUILD OFF)  # kernel.cpp includes itself.
