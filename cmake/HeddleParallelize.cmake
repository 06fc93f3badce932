# What Heddle::Parallelize is, whether Heddle is installed or fetched.

# Sets RESULT to why the enabled compilers cannot load a plugin for that release
# of LLVM, such as 22.1, or else to nothing.
function(heddle_check_compilers release result)
  set(${result} "" PARENT_SCOPE)
  string(REPLACE "." "[.]" pattern "${release}.")
  foreach(language C CXX Fortran)
    set(compiler "${CMAKE_${language}_COMPILER_ID} ${CMAKE_${language}_COMPILER_VERSION}")
    if(CMAKE_${language}_COMPILER_LOADED AND NOT compiler MATCHES "^(Clang|LLVMFlang) ${pattern}")
      set(${result} "Heddle was built for Clang ${release}, but CMAKE_${language}_COMPILER is ${compiler}."
          PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

# PREFIX is an installed tree or a build folder.
function(heddle_add_parallelize prefix)
  set(lib "${prefix}/lib")
  add_library(Heddle::Parallelize INTERFACE IMPORTED ${ARGN})
  target_compile_options(
    Heddle::Parallelize
    INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-fpass-plugin=${lib}/libHeddle.so>")
  # Link items, unlike link options, always pass through a static library that
  # uses this target privately. CMake hands them to the shell as they are.
  target_link_libraries(
    Heddle::Parallelize
    INTERFACE "-L\"${lib}\" -B\"${lib}/heddle\" -Wl,--push-state,--as-needed,-lHeddleRT,--pop-state -rpath \"${lib}\"")
  target_include_directories(Heddle::Parallelize INTERFACE "${prefix}/include")
endfunction()
