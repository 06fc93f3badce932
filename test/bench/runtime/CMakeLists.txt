# Built on request.
add_executable(heddle-runtime-bench EXCLUDE_FROM_ALL Main.cpp)
target_compile_options(heddle-runtime-bench PRIVATE -fopenmp)
target_link_libraries(heddle-runtime-bench PRIVATE HeddleRT "${HEDDLE_LIBOMP}")
