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
  # ccache knows a compiler by its executable's time, which so follows the plugin's.
  set_property(TARGET ${driver} PROPERTY LINK_DEPENDS $<TARGET_FILE:Heddle>)
  add_dependencies(${driver} Heddle)
  install(TARGETS ${driver} DESTINATION bin)
endforeach()

configure_file(heddle.cfg "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/heddle.cfg" COPYONLY)
install(FILES heddle.cfg DESTINATION lib)

# Clang finds these through -B.
set(linkers ld ld.lld ld.lld-${LLVM_VERSION_MAJOR})
set(scripts ld.in ld.lld.in ld.lld.in)
foreach(name script IN ZIP_LISTS linkers scripts)
  set(linker "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/heddle/${name}")
  configure_file(${script} "${linker}" @ONLY)
  install(PROGRAMS "${linker}" DESTINATION lib/heddle)
endforeach()

# CMake takes "heddle-" for the prefix of a toolchain, and looks for these for LTO.
foreach(tool llvm-ar llvm-ranlib)
  configure_file(tool.in "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heddle-${tool}" @ONLY)
  install(PROGRAMS "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heddle-${tool}" DESTINATION bin)
endforeach()

include(CMakePackageConfigHelpers)
configure_file(HeddleConfig.cmake.in HeddleConfig.cmake @ONLY)
write_basic_package_version_file(HeddleConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(EXPORT HeddleTargets NAMESPACE Heddle:: DESTINATION lib/cmake/Heddle)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/HeddleConfig.cmake"
              "${CMAKE_CURRENT_BINARY_DIR}/HeddleConfigVersion.cmake"
              "${PROJECT_SOURCE_DIR}/cmake/HeddleParallelize.cmake"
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
