# Built on request.
add_executable(heddle-topology-bench EXCLUDE_FROM_ALL Main.cpp)
target_link_libraries(heddle-topology-bench PRIVATE HeddleTopology HeddleLLVMSupport)
