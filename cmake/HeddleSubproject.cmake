# Heddle within another project, as FetchContent or add_subdirectory puts it.
#
# The plugin and the runtime get a build of their own. The project's languages,
# build type, sanitizers and LTO are for its code: with them the plugin would be
# slow, or would not load.
include(ExternalProject)
include(ProcessorCount)
include(HeddleParallelize)

heddle_check_compilers(${HEDDLE_LLVM_RELEASE} problem)
if(problem)
  message(FATAL_ERROR "${problem}")
endif()

string(REGEX MATCH "^[0-9]+" major ${HEDDLE_LLVM_RELEASE})
foreach(language C CXX Fortran)
  if(CMAKE_${language}_COMPILER_LOADED)
    file(REAL_PATH "${CMAKE_${language}_COMPILER}" compiler)
    cmake_path(GET compiler PARENT_PATH folder)
    list(APPEND compiler_folders "${folder}")
    if(CMAKE_${language}_COMPILER_LAUNCHER)
      set(launcher "${CMAKE_${language}_COMPILER_LAUNCHER}")
    endif()
  endif()
endforeach()
find_program(HEDDLE_CLANG NAMES clang-${major} clang NAMES_PER_DIR
             HINTS ${compiler_folders} REQUIRED)
find_program(HEDDLE_CLANGXX NAMES clang++-${major} clang++ NAMES_PER_DIR
             HINTS ${compiler_folders} REQUIRED)

set(prefix "${PROJECT_BINARY_DIR}/plugin")
string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
ProcessorCount(jobs)
ExternalProject_Add(
  HeddlePlugin
  SOURCE_DIR "${PROJECT_SOURCE_DIR}"
  BINARY_DIR "${prefix}"
  CMAKE_GENERATOR "${generator}"
  CMAKE_CACHE_ARGS
    -DHEDDLE_PLUGIN_ONLY:BOOL=ON
    -DCMAKE_BUILD_TYPE:STRING=Release
    "-DCMAKE_MAKE_PROGRAM:FILEPATH=${CMAKE_MAKE_PROGRAM}"
    "-DCMAKE_C_COMPILER:FILEPATH=${HEDDLE_CLANG}"
    "-DCMAKE_CXX_COMPILER:FILEPATH=${HEDDLE_CLANGXX}"
    "-DCMAKE_CXX_COMPILER_LAUNCHER:STRING=${launcher}"
    "-DCMAKE_PREFIX_PATH:STRING=${CMAKE_PREFIX_PATH}"
    "-DLLVM_DIR:PATH=${LLVM_DIR}"
    -DCMAKE_C_FLAGS:STRING=
    -DCMAKE_CXX_FLAGS:STRING=
    -DCMAKE_EXE_LINKER_FLAGS:STRING=
    -DCMAKE_MODULE_LINKER_FLAGS:STRING=
    -DCMAKE_SHARED_LINKER_FLAGS:STRING=
  BUILD_COMMAND "${CMAKE_COMMAND}" --build . --parallel ${jobs} --target Heddle HeddleRT
  BUILD_ALWAYS ON
  USES_TERMINAL_BUILD ON
  INSTALL_COMMAND "")

file(MAKE_DIRECTORY "${prefix}/include")
heddle_add_parallelize("${prefix}" GLOBAL)
add_dependencies(Heddle::Parallelize HeddlePlugin)
install(FILES "${prefix}/lib/libHeddleRT.so" TYPE LIB COMPONENT HeddleRuntime OPTIONAL)
