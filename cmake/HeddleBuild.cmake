# Finds LLVM and sets what all of Heddle's own targets share.
set(CMAKE_INSTALL_LIBDIR lib) # The drivers look in ../lib.
include(GNUInstallDirs)

option(HEDDLE_PLUGIN_ONLY "Build only what compiling C, C++ and Fortran needs" OFF)
include(CMakeDependentOption)
macro(heddle_part name help)
  cmake_dependent_option(HEDDLE_BUILD_${name} "${help}" ON "NOT HEDDLE_PLUGIN_ONLY" OFF)
endmacro()
heddle_part(TESTS "Build Heddle's tests")
heddle_part(MLIR "Build the compiler for tensor graphs")
heddle_part(TOPOLOGY "Build heddle topology, which needs DSDP")
heddle_part(MPI "Build the runtime for MPI, if that is found")
option(HEDDLE_WERROR "Treat warnings in Heddle's code as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_package(LLVM ${HEDDLE_LLVM_RELEASE} REQUIRED CONFIG HINTS /usr/lib/llvm-22)
if(HEDDLE_BUILD_MPI)
  find_package(MPI COMPONENTS C)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

include_directories("${PROJECT_SOURCE_DIR}/include")
include_directories(SYSTEM ${LLVM_INCLUDE_DIRS})
add_compile_options(-Wall -Wextra $<$<BOOL:${HEDDLE_WERROR}>:-Werror>)
