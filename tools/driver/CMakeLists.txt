# The four ways to turn Heddle on: the drivers, a Clang configuration file, a
# CMake target and pkg-config. All find the libraries from their own location.

# The drivers take LLVM's support code from its archives. They start fast, and
# can still say what is wrong on a machine that has no LLVM.
add_library(HeddleDriver OBJECT Command.cpp FindClang.cpp Main.cpp)
target_compile_definitions(
  HeddleDriver PRIVATE HEDDLE_LLVM_BIN="${LLVM_TOOLS_BINARY_DIR}")
foreach(driver heddle-cc heddle-c++ heddle-flang)
  add_executable(${driver} $<TARGET_OBJECTS:HeddleDriver>)
  target_link_libraries(
    ${driver} PRIVATE $<TARGET_FILE:LLVMTargetParser> $<TARGET_FILE:LLVMSupport>
                      $<TARGET_FILE:LLVMDemangle>)
  target_link_options(${driver} PRIVATE LINKER:--gc-sections)
  install(TARGETS ${driver} DESTINATION bin)
endforeach()

configure_file(heddle.cfg "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/heddle.cfg" COPYONLY)
install(FILES heddle.cfg DESTINATION lib)

# Clang finds these through -B when it is told to link with lld.
foreach(name ld.lld ld.lld-${LLVM_VERSION_MAJOR})
  set(linker "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/heddle/${name}")
  configure_file(ld.lld.in "${linker}" @ONLY)
  install(PROGRAMS "${linker}" DESTINATION lib/heddle)
endforeach()

set(libdir "$<BUILD_INTERFACE:${CMAKE_LIBRARY_OUTPUT_DIRECTORY}>$<INSTALL_INTERFACE:$<INSTALL_PREFIX>/lib>")
add_library(HeddleParallelize INTERFACE)
add_library(Heddle::Parallelize ALIAS HeddleParallelize)
set_target_properties(HeddleParallelize PROPERTIES EXPORT_NAME Parallelize)
target_compile_options(
  HeddleParallelize
  INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX,Fortran>:-fpass-plugin=${libdir}/libHeddle.so>")
# Link items, unlike link options, always pass through a static library that
# uses this target privately. CMake hands them to the shell as they are.
target_link_libraries(
  HeddleParallelize
  INTERFACE "-L\"${libdir}\" -B\"${libdir}/heddle\" -Wl,--push-state,--as-needed,-lHeddleRT,--pop-state -rpath \"${libdir}\"")
target_include_directories(
  HeddleParallelize INTERFACE "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>"
                              $<INSTALL_INTERFACE:include>)
foreach(part Heddle HeddleRT)
  if(TARGET ${part})
    add_dependencies(HeddleParallelize ${part})
  endif()
endforeach()
install(TARGETS HeddleParallelize EXPORT HeddleTargets)

include(CMakePackageConfigHelpers)
configure_file(HeddleConfig.cmake.in HeddleConfig.cmake @ONLY)
write_basic_package_version_file(HeddleConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(EXPORT HeddleTargets NAMESPACE Heddle:: DESTINATION lib/cmake/Heddle)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/HeddleConfig.cmake"
              "${CMAKE_CURRENT_BINARY_DIR}/HeddleConfigVersion.cmake"
        DESTINATION lib/cmake/Heddle)

configure_file(heddle.pc.in heddle.pc @ONLY)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/heddle.pc" DESTINATION lib/pkgconfig)

# The build folder has the header where an installed tree has it.
configure_file("${PROJECT_SOURCE_DIR}/include/heddle/footprint.h"
               "${PROJECT_BINARY_DIR}/include/heddle/footprint.h" COPYONLY)
install(FILES "${PROJECT_SOURCE_DIR}/include/heddle/footprint.h"
              "${PROJECT_SOURCE_DIR}/include/heddle/runtime.h"
        DESTINATION include/heddle)
install(FILES "${PROJECT_SOURCE_DIR}/LICENSE" DESTINATION share/doc/heddle)
