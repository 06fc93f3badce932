# It carries the little of LLVM that it needs, hidden, so an application pays
# nothing to load libLLVM and may have an LLVM of its own.
add_library(HeddleReplay SHARED Replay.cpp)
add_library(Heddle::Replay ALIAS HeddleReplay)
target_link_libraries(
  HeddleReplay PRIVATE HeddleScheduleIO HeddleSchedule HeddleLLVMSupport HeddleRT)
target_link_options(HeddleReplay PRIVATE LINKER:--exclude-libs,ALL
                    LINKER:--gc-sections LINKER:--as-needed LINKER:-z,defs)
target_compile_options(HeddleReplay PRIVATE -fno-exceptions)
target_include_directories(
  HeddleReplay INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(
  HeddleReplay
  PROPERTIES CXX_VISIBILITY_PRESET hidden
             VISIBILITY_INLINES_HIDDEN ON
             EXPORT_NAME Replay
             INSTALL_RPATH "$ORIGIN")

install(TARGETS HeddleReplay EXPORT HeddleTargets)
install(FILES "${PROJECT_SOURCE_DIR}/include/heddle/replay.h"
              "${PROJECT_SOURCE_DIR}/include/heddle/Replay.hpp"
        DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/heddle")
