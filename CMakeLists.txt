cmake_minimum_required(VERSION 3.25)
project(Heddle VERSION 0.1.0 LANGUAGES C CXX)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(HeddleBuild)

add_subdirectory(runtime)
add_subdirectory(passes/Schedule)
add_subdirectory(passes/LLVM)
add_subdirectory(tools)
if(HEDDLE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
